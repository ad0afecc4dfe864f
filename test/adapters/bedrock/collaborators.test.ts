import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { runBedrockDemo } from '../../../examples/bedrock/demo.mjs';
import { AgentScript, chunk, SONNET } from '../../../examples/bedrock/scripted-service.mjs';
import { pathsOf, startTracing } from '../../support/tracing.js';
import { invoke, outcomeOf, payloads } from './helpers.js';

const sha256 = (text) => `sha256:${createHash('sha256').update(text).digest('hex')}`;
const spendOf = (tracing) =>
  tracing.ofType('cost.record').map((event) => [event.agent_name, event.payload.cost.prompt_tokens]);
const said = (tracing, type) => tracing.ofType(type).map((event) => [event.agent_name, event.payload.content.message]);

function threeLevels(phase) {
  const top = new AgentScript('SUPPORT001');
  return [
    ...top.model({ phase, tokens: [1, 1] }),
    ...top.collaborator({ phase, name: 'Billing', id: 'B', input: 'Refund 7', answer: 'Refunded' }, (billing) => [
      ...billing.model({ tokens: [2, 1] }),
      ...billing.collaborator({ name: 'Tax', id: 'T', input: 'VAT on 7?', answer: '20%' }, (tax) =>
        tax.model({ tokens: [3, 1] }),
      ),
    ]),
    top.finish('Done'),
    chunk('Done'),
  ];
}

test.each(['orchestrationTrace', 'routingClassifierTrace'])(
  'collaborators nest to any depth under %s',
  async (phase) => {
    const tracing = startTracing({ captureContent: true });
    await invoke(threeLevels(phase));
    expect(pathsOf(await tracing.exported())).toContain(
      `invoke_agent SUPPORT001 > invoke_agent Billing > invoke_agent Tax > chat ${SONNET}`,
    );
    expect(spendOf(tracing)).toEqual([
      ['SUPPORT001', 1],
      ['Billing', 2],
      ['Tax', 3],
    ]);
    expect(payloads(tracing, 'agent.handoff')).toEqual([
      {
        from_agent: 'SUPPORT001',
        to_agent: 'Billing',
        handoff_context_hash: sha256('Refund 7'),
        context_privacy_level: 'cleartext',
      },
      {
        from_agent: 'Billing',
        to_agent: 'Tax',
        handoff_context_hash: sha256('VAT on 7?'),
        context_privacy_level: 'cleartext',
      },
    ]);
    expect(said(tracing, 'agent.input')).toEqual([
      ['Tax', 'VAT on 7?'],
      ['Billing', 'Refund 7'],
      ['SUPPORT001', 'Where is order 7?'],
    ]);
    expect(said(tracing, 'agent.output')).toEqual([
      ['Tax', '20%'],
      ['Billing', 'Refunded'],
      ['SUPPORT001', 'Done'],
    ]);
    expect(payloads(tracing, 'agent.input').map(({ content }) => content.role)).toEqual(['agent', 'agent', 'human']);
  },
);

test.each([
  ['two collaborators', ['Billing', 'B'], ['Shipping', 'S']],
  ['two inline collaborators that share an ARN', ['Billing', 'INLINE_AGENT'], ['Shipping', 'INLINE_AGENT']],
  ['two requests to one collaborator', ['Billing', 'B'], ['Billing', 'B']],
])('the interleaved events of %s stay apart', async (_, ...who) => {
  const tracing = startTracing({ captureContent: true });
  const top = new AgentScript('SUPPORT001');
  const [one, two] = who.map(([name, id], index) =>
    top.collaborator({ name, id, input: `ask ${index}`, answer: `answer ${index}` }, (script) =>
      script.model({ tokens: [index, 1] }),
    ),
  );
  await invoke([one[0], two[0], one[1], ...two.slice(1), ...one.slice(2), chunk('Done')]);
  const turnOf = (cost) =>
    tracing.events
      .filter((event) => event.span_id === cost.parent_span_id)
      .map((event) => event.payload.content.message);
  expect(
    tracing.ofType('cost.record').map((cost) => [cost.agent_name, cost.payload.cost.prompt_tokens, ...turnOf(cost)]),
  ).toEqual([
    [who[1][0], 1, 'ask 1', 'answer 1'],
    [who[0][0], 0, 'ask 0', 'answer 0'],
  ]);
});

test('a collaborator whose call was never reported keeps its own spend', async () => {
  const tracing = startTracing();
  await invoke(threeLevels().filter((event) => !JSON.stringify(event).includes('agentCollaboratorInvocation')));
  expect(spendOf(tracing)).toEqual([
    ['SUPPORT001', 1],
    ['Billing', 2],
    ['T', 3],
  ]);
  expect(tracing.ofType('agent.handoff')).toEqual([]);
});

test('a collaborator can fail in a run that succeeds', async () => {
  const tracing = startTracing();
  const top = new AgentScript('SUPPORT001');
  const events = top.collaborator({ name: 'Billing', id: 'B', input: 'Refund 7', answer: '' }, (billing) => [
    billing.event({ failureTrace: { traceId: billing.traceId, failureCode: 500 } }),
  ]);
  await invoke([...events.toSpliced(2, 1), top.finish('Try later'), chunk('Try later')]);
  expect(payloads(tracing, 'agent.output').map(({ content }) => content.metadata.run_status)).toEqual([
    'failed',
    'succeeded',
  ]);
});

test('the demo is a priced supervisor run for its tenant', async () => {
  const tracing = startTracing({ multiTenant: true });
  expect(await runBedrockDemo({ orgId: 'initech' })).toContain('$500 deductible');
  expect(new Set(tracing.events.map((event) => event.org_id))).toEqual(new Set(['initech']));
  expect(payloads(tracing, 'cost.record').map(({ cost }) => typeof cost.api_cost_usd)).toEqual(Array(5).fill('number'));
  expect(payloads(tracing, 'agent.handoff')).toMatchObject([{ from_agent: 'CLAIMSDESK', to_agent: 'CoverageChecker' }]);
  expect([outcomeOf(tracing).run_status, tracing.problems]).toEqual(['succeeded', []]);
});
