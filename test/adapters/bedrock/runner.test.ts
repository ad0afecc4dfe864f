import { Readable } from 'node:stream';
import { InvokeAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import {
  BedrockAgentCoreClient,
  InvokeAgentRuntimeCommand,
  InvokeHarnessCommand,
} from '@aws-sdk/client-bedrock-agentcore';
import { expect, test } from 'vitest';
import { AgentScript, chunk, scriptedClient, streamOf } from '../../../examples/bedrock/scripted-service.mjs';
import { bedrockRunner } from '../../../src/adapters/bedrock/index.js';
import { startTracing } from '../../support/tracing.js';
import { REQUEST } from './helpers.js';

const ARN = 'arn:aws:bedrock-agentcore:us-east-1:123456789012';
const agentRunner = (events) =>
  bedrockRunner(
    scriptedClient(() => streamOf(events)),
    (inputText) => new InvokeAgentCommand({ ...REQUEST, inputText }),
  );

test('a collaborator is judged on what it was handed', async () => {
  startTracing();
  const desk = new AgentScript(REQUEST.agentId);
  const turn = { name: 'Orders', id: 'ORDERS0001', input: 'Find order 7', answer: 'In transit' };
  const events = [
    ...desk.collaborator(turn, (orders) => orders.model()),
    desk.finish('Soon.'),
    chunk('So'),
    chunk('on.'),
  ];
  expect((await agentRunner(events).run('When?')).evalRequests).toMatchObject([
    { nodeKey: 'Orders', input: 'Find order 7', output: 'In transit' },
    { nodeKey: REQUEST.agentId, input: 'When?', output: 'Soon.' },
  ]);
});

test('a run that returns control is paused, and is not judged', async () => {
  startTracing();
  const result = await agentRunner([{ returnControl: { invocationId: 'i1' } }]).run('When?');
  expect(result).toMatchObject({ status: 'paused', output: '', evalRequests: [] });
  expect(result.raw.completion).toEqual([{ returnControl: { invocationId: 'i1' } }]);
});

test.skipIf(!InvokeHarnessCommand)('a harness is judged on its last reply', async () => {
  startTracing();
  const reply = (text, stopReason) => [
    { messageStart: { role: 'assistant' } },
    { contentBlockDelta: { contentBlockIndex: 0, delta: { text } } },
    { messageStop: { stopReason } },
  ];
  const events = [...reply('Let me look.', 'tool_use'), ...reply('Soon.', 'end_turn')];
  const runner = bedrockRunner(
    scriptedClient(() => streamOf(events), {}, BedrockAgentCoreClient),
    (text) =>
      new InvokeHarnessCommand({
        harnessArn: `${ARN}:harness/desk`,
        runtimeSessionId: 's',
        messages: [{ role: 'user', content: [{ text }] }],
      }),
  );
  expect((await runner.run('When?')).evalRequests).toMatchObject([
    { nodeKey: 'desk', input: 'When?', output: 'Soon.' },
  ]);
});

test("a runtime is judged on its reply's text", async () => {
  startTracing();
  const runner = bedrockRunner(
    scriptedClient(
      () => ({ statusCode: 200, headers: {}, body: Readable.from([Buffer.from('Soon.')]) }),
      {},
      BedrockAgentCoreClient,
    ),
    (text) => new InvokeAgentRuntimeCommand({ agentRuntimeArn: `${ARN}:runtime/desk`, payload: Buffer.from(text) }),
  );
  expect((await runner.run('When?')).evalRequests).toMatchObject([
    { nodeKey: 'desk', input: 'When?', output: 'Soon.' },
  ]);
});

test('a function that makes no command is named', async () => {
  const runner = bedrockRunner(
    scriptedClient(() => streamOf([])),
    () => REQUEST,
  );
  await expect(runner.run('When?')).rejects.toThrow(/must return an InvokeAgent/);
});
