import { randomUUID } from 'node:crypto';
import { InvokeAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import { withOrg } from 'spanledger';
import { instrumentBedrock } from 'spanledger/bedrock';
import { AgentScript, chunk, scriptedClient, streamOf } from './scripted-service.mjs';

const HAIKU = 'us.anthropic.claude-3-5-haiku-20241022-v1:0';
const QUESTION = 'A storm broke two windows on Friday. Does policy HM-20417 cover it, and what would I pay?';
const FINDING = 'HM-20417 is active and covers storm damage to windows, with a $500 deductible.';
const ANSWER = 'Yes, storm damage to windows is covered. You would pay the $500 deductible.';
const SCRIPT_MILLIS = 7000;

/** A claims desk asks its coverage collaborator, which reads the policy and the terms. */
function claimEvents() {
  const desk = new AgentScript('CLAIMSDESK', { startMillis: Date.now() - SCRIPT_MILLIS });
  const request = { name: 'CoverageChecker', id: 'COVERAGE01', input: 'Does HM-20417 cover storm damage to windows?' };
  return [
    desk.guardrail(),
    ...desk.model({
      prompt: QUESTION,
      reply: 'CoverageChecker can read the policy.',
      tokens: [1480, 96],
      millis: 1350,
    }),
    ...desk.collaborator({ ...request, answer: FINDING }, (checker) => [
      ...checker.model({
        model: HAIKU,
        prompt: request.input,
        reply: 'First the policy.',
        tokens: [910, 58],
        millis: 720,
      }),
      ...checker.action({
        group: 'policies',
        name: 'get_policy',
        input: { policy_id: 'HM-20417' },
        result: '{"status":"active","plan":"Home Plus","deductible_usd":500}',
        millis: 240,
      }),
      ...checker.model({
        model: HAIKU,
        prompt: request.input,
        reply: 'Now the terms.',
        tokens: [1050, 61],
        millis: 690,
      }),
      ...checker.knowledgeBase({
        id: 'POLICYDOCS',
        query: 'Home Plus storm damage windows',
        passages: ['Section 4.2: wind and hail damage to doors and windows is covered.'],
        millis: 610,
      }),
      ...checker.model({ model: HAIKU, prompt: request.input, reply: FINDING, tokens: [1390, 74], millis: 880 }),
    ]),
    ...desk.model({ prompt: `${QUESTION}\n${FINDING}`, reply: ANSWER, tokens: [1670, 83], millis: 1240 }),
    desk.guardrail({ stage: 'output' }),
    desk.finish(ANSWER),
    chunk(ANSWER),
  ];
}

/** Runs a supervisor and its collaborator under the registered OpenTelemetry SDK. Resolves to the answer. */
export function runBedrockDemo({ orgId = 'globex' } = {}) {
  const client = instrumentBedrock(scriptedClient(() => streamOf(claimEvents())));
  return withOrg(orgId, async () => {
    const { completion } = await client.send(
      new InvokeAgentCommand({
        agentId: 'CLAIMSDESK',
        agentAliasId: 'LIVE',
        sessionId: randomUUID(),
        inputText: QUESTION,
      }),
    );
    const parts = [];
    for await (const event of completion) if (event.chunk) parts.push(event.chunk.bytes);
    return Buffer.concat(parts).toString();
  });
}
