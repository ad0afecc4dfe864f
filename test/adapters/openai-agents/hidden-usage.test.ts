import { Agent, handoff, MemorySession, OpenAIProvider, RequestUsage, Runner, run } from '@openai/agents';
import { describe, expect, test } from 'vitest';
import { traceRunner } from '../../../src/adapters/openai-agents/index.js';
import { hashContext } from '../../../src/index.js';
import { scriptedClient } from '../../support/openai.js';
import { textOf } from '../../support/tracing.js';
import { agentWith, call, costing, customAgent, finish, MODES, startTraced, toolWith } from './helpers.js';

const HIDDEN = { traceIncludeSensitiveData: false };

describe.each([
  ...MODES.map((mode) => ({ ...mode, make: agentWith, config: HIDDEN })),
  { api: 'a custom model', stream: false, make: customAgent, config: {} },
])('where spans show no usage ($api, stream: $stream)', ({ api, stream, make, config }) => {
  test.each([
    [['asTool'], ['A 100', 'A 200', 'Tool 7']],
    [['byHand'], ['A 100', 'A 200', 'Hand 9']],
    [
      ['byHand', 'asTool'],
      ['A 100', 'A 200', 'Hand 9', 'Tool 7'],
    ],
  ])('each call is counted once, with agents run through %j', async (names, expected) => {
    const traced = startTraced();
    const inner = make('Tool', [{ text: 'x', ...costing(7) }], { api });
    const other = make('Hand', [{ text: 'y', ...costing(9) }], { api });
    const tools = [
      inner.asTool({ toolName: 'asTool', runConfig: config }),
      toolWith('byHand', async () => (await new Runner(config).run(other, 'Go')).finalOutput),
    ];
    const replies = [
      ...names.map((name, index) => call(name, { input: 'Go' }, costing(100 + index))),
      { text: 'ok', ...costing(200) },
    ];
    const runner = new Runner(config);
    await finish(runner.run(make('A', replies, { api, tools }), 'Hi', { stream }));
    const all = names.length > 1 ? [...expected, 'A 101'].sort() : expected;
    expect(traced.tokens()).toEqual(all);
    expect(traced.ofType('model.invoke')).toHaveLength(all.length);
    expect(traced.statuses().slice(-2)).toEqual(['A succeeded', 'Agent workflow succeeded']);
  });
});

test('a custom model that calls a nested OpenAI model is not charged for it', async () => {
  const traced = startTraced();
  const tools = [agentWith('Inner', [{ text: 'x', ...costing(7) }]).asTool({ toolName: 'ask' })];
  await run(
    customAgent('A', [call('ask', { input: 'Go' }, costing(50)), { text: 'ok', ...costing(60) }], { tools }),
    'Hi',
  );
  expect(traced.tokens()).toEqual(['A 50', 'A 60', 'Inner 7']);
});

test.each([
  ['a plain Runner', (runner) => runner],
  ['a traced Runner', traceRunner],
])('without sensitive data, %s records no content even with content on', async (_name, prepare) => {
  const traced = startTraced();
  const secret = 'zq-private';
  const kept = [{ role: 'user', content: secret }];
  const openAIClient = scriptedClient([call('transfer_to_B'), call('find', { secret }), { text: secret }]);
  const b = new Agent({ name: 'B', instructions: secret, tools: [toolWith('find', () => secret)] });
  const inputFilter = () => ({ inputHistory: kept, preHandoffItems: [], newItems: [] });
  const runner = new Runner({ ...HIDDEN, model: 'gpt-4o', modelProvider: new OpenAIProvider({ openAIClient }) });
  await prepare(runner).run(new Agent({ name: 'A', handoffs: [handoff(b, { inputFilter })] }), secret);
  const [{ payload, metadata }] = traced.ofType('agent.handoff');
  expect(metadata.hash_basis).toBe('context');
  expect(payload.handoff_context_hash).toBe(hashContext(kept));
  expect(traced.payloads('cost.record').map(({ cost }) => cost.api_cost_usd)).toEqual([0.00035, 0.00035, 0.00035]);
  expect(textOf(await traced.exported())).not.toContain(secret);
});

test('without sensitive data, a traced Runner still shows a pause', async () => {
  const traced = startTraced();
  const agent = agentWith('A', [call('refund')], { tools: [toolWith('refund', undefined, { needsApproval: true })] });
  await traceRunner(new Runner(HIDDEN)).run(agent, 'Hi');
  expect(traced.statuses()).toEqual(['A paused', 'Agent workflow paused']);
});

test("a session's compaction is counted", async () => {
  const traced = startTraced();
  const runCompaction = async () => ({ usage: new RequestUsage({ inputTokens: 900, outputTokens: 5 }) });
  await run(agentWith('A', [{ text: 'ok' }]), 'Hi', { session: Object.assign(new MemorySession(), { runCompaction }) });
  expect(traced.tokens()).toEqual(['A 100', 'A 900']);
});
