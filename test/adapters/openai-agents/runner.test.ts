import { setTimeout as sleep } from 'node:timers/promises';
import { handoff, Runner, RunState } from '@openai/agents';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { openAIAgentsRunner } from '../../../src/adapters/openai-agents/index.js';
import { ManagedAgentGraph } from '../../../src/evals/index.js';
import { AgentEventProcessor, withOrg } from '../../../src/index.js';
import { textOf } from '../../support/tracing.js';
import { agentWith, call, startTraced, toolWith } from './helpers.js';

const pairs = ({ evalRequests }) => evalRequests.map(({ nodeKey, input, output }) => [nodeKey, input, output]);
const dropAll = () => ({ inputHistory: 'Filtered', preHandoffItems: [], newItems: [] });
const agentSpanIds = (traced) =>
  traced
    .ofType('agent.output')
    .filter((event) => event.agent_name !== 'Agent workflow')
    .map((event) => event.span_id);

test.each([
  ['responses', {}],
  ['chat', {}],
  ['responses', { traceIncludeSensitiveData: false }],
  ['responses', { tracing: { includeTaskAndTurnSpans: false } }],
])('pairs each visit with what set it off, through a filter and with content off (%s, %j)', async (api, config) => {
  const traced = startTraced({ captureContent: false });
  const a = agentWith('A', [call('transfer_to_B', {}, { text: 'zq first' }), { text: 'zq last' }], { api });
  const c = agentWith('C', [call('transfer_to_A')], { api, handoffs: [a] });
  const replies = [call('find', {}, { text: 'zq looking' }), call('transfer_to_C', {}, { text: 'zq second' })];
  const b = agentWith('B', replies, { api, tools: [toolWith('find')], handoffs: [c] });
  a.handoffs = [handoff(b, { inputFilter: dropAll })];
  const result = await openAIAgentsRunner(a, new Runner(config)).run('zq question');
  expect(pairs(result)).toEqual([
    ['A', 'zq question', 'zq first'],
    ['B', 'zq first', 'zq second'],
    ['C', 'zq second', ''],
    ['A', 'zq question', 'zq last'],
  ]);
  expect(result).toMatchObject({ output: 'zq last', status: 'succeeded', raw: { finalOutput: 'zq last' } });
  expect(result.evalRequests.map(({ spanId }) => spanId)).toEqual(agentSpanIds(traced));
  expect(textOf(await traced.exported())).not.toContain('zq');
});

test.each([{}, { traceIncludeSensitiveData: false }])(
  'an agent used as a tool is paired with what the tool was asked (%j)',
  async (config) => {
    const traced = startTraced();
    const inner = agentWith('Inner', [{ text: 'Bonjour' }]);
    const tools = [inner.asTool({ toolName: 'translate', runConfig: config })];
    const outer = agentWith('Outer', [call('translate', { input: 'Hello' }), { text: 'It is Bonjour' }], { tools });
    const result = await openAIAgentsRunner(outer, new Runner(config)).run([{ role: 'user', content: 'Translate' }]);
    expect(pairs(result)).toEqual([
      ['Outer', 'Translate', 'It is Bonjour'],
      ['Inner', 'Hello', 'Bonjour'],
    ]);
    expect(result.evalRequests.map(({ spanId }) => spanId)).toEqual(agentSpanIds(traced).reverse());
  },
);

test.each(['in memory', 'from text'])('a run resumed %s gives each activation once', async (how) => {
  const traced = startTraced();
  const tools = [toolWith('refund', undefined, { needsApproval: true })];
  const b = agentWith('B', [call('refund', {}, { text: 'One moment' }), { text: 'Refunded' }], { tools });
  const a = agentWith('A', [call('transfer_to_B', {}, { text: 'Over to B' })], {
    handoffs: [handoff(b, { inputFilter: dropAll })],
  });
  const runner = openAIAgentsRunner(a);
  const paused = await runner.run('Refund me');
  expect(paused).toMatchObject({ status: 'paused', output: '' });
  expect(pairs(paused)).toEqual([['A', 'Refund me', 'Over to B']]);

  const state = how === 'in memory' ? paused.raw.state : await RunState.fromString(a, paused.raw.state.toString());
  state.approve(state.getInterruptions()[0]);
  const resumed = await runner.run(state);
  expect(pairs(resumed)).toEqual([['B', 'Over to B', 'Refunded']]);
  expect(resumed.evalRequests[0].spanId).toBe(agentSpanIds(traced).at(-1));
  expect(traced.statuses().slice(-2)).toEqual(['B succeeded', 'Agent workflow succeeded']);
});

test('only judged nodes give requests, and a structured answer is JSON', async () => {
  startTraced();
  const b = agentWith('B', [{ text: '{"total":3}' }], { outputType: z.object({ total: z.number() }) });
  const a = agentWith('A', [call('transfer_to_B')], { handoffs: [b] });
  const result = await openAIAgentsRunner(a).run('Add', undefined, { isJudged: (key) => key === 'B' });
  expect(pairs(result)).toEqual([['B', 'Add', '{"total":3}']]);
});

test('node keys follow handoffs and agents used as tools', () => {
  const a = agentWith('A', []);
  a.handoffs = [handoff(agentWith('B', [], { handoffs: [a], tools: [toolWith('find')] }))];
  expect(openAIAgentsRunner(a).nodeKeys()).toEqual(['A', 'B']);
  const runner = openAIAgentsRunner(agentWith('C', [], { tools: [a.asTool({ toolName: 'ask' })] }));
  expect(() => new ManagedAgentGraph(runner, { judges: { ask: [] } })).toThrow('its nodes are C, A, B');
});

test("node keys are unknown behind a copy of an agent's tool", () => {
  const tools = [{ ...agentWith('A', []).asTool({}) }];
  expect(openAIAgentsRunner(agentWith('C', [], { tools })).nodeKeys()).toBeUndefined();
});

test.each([
  [false, {}, 'Card 4242'],
  [true, {}, 'Card 4242'],
  [false, { tracing: { includeTaskAndTurnSpans: false } }, 'Card 4242'],
  [false, { traceIncludeSensitiveData: false }, ''],
])('a run that a guardrail blocks has its input (in parallel: %s, %j)', async (runInParallel, config, message) => {
  const traced = startTraced();
  const inputGuardrails = [{ name: 'cards', runInParallel, execute: async () => ({ tripwireTriggered: true }) }];
  const runner = openAIAgentsRunner(agentWith('A', [{ text: 'ok' }], { inputGuardrails }), new Runner(config));
  await expect(runner.run('Card 4242')).rejects.toThrow('guardrail triggered');
  expect(traced.said('agent.input')).toEqual([
    ['A', message],
    ['Agent workflow', message],
  ]);
});

test("a failed run rejects with the SDK's error, on the runner's own provider", async () => {
  const host = startTraced();
  const processor = new AgentEventProcessor({ orgId: 'own', exporter: false });
  const statuses = [];
  processor.on('agent.output', ({ payload }) => statuses.push(payload.content.metadata.run_status));
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
  const running = openAIAgentsRunner(agentWith('A', [{ error: 'Down' }])).run('Hi', {}, { tracerProvider });
  await expect(running).rejects.toMatchObject({ status: 400 });
  expect(statuses).toEqual(['failed', 'failed']);
  expect(host.events).toEqual([]);
  await processor.shutdown();
});

test('fifty concurrent runs of one graph are each judged on their own span, for their own tenant', async () => {
  const traced = startTraced({ multiTenant: true });
  const echo = async ({ input: [{ content }] }) => sleep((content * 7) % 23, { text: `answer ${content}` });
  const a = agentWith('A', () => call('transfer_to_B'), { handoffs: [agentWith('B', echo)] });
  const judge = {
    key: 'echo',
    evaluate: async ({ input, output }) => ({ score: 1, reasoning: `${input}: ${output}` }),
  };
  const graph = new ManagedAgentGraph(openAIAgentsRunner(a), { judges: { B: [judge] } });
  await Promise.all(Array.from({ length: 50 }, (_, index) => withOrg(`org-${index}`, () => graph.run(`${index}`))));
  await traced.processor.flush();
  expect(traced.ofType('evaluation.result')).toHaveLength(50);
  for (const { org_id, parent_span_id, payload } of traced.ofType('evaluation.result')) {
    const index = org_id.slice(4);
    expect(payload.evaluation.reasoning).toBe(`${index}: answer ${index}`);
    expect(traced.ofType('agent.output').find((event) => event.span_id === parent_span_id)).toMatchObject({
      org_id,
      agent_name: 'B',
    });
  }
});
