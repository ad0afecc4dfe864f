import { Runner, RunState, run } from '@openai/agents';
import { describe, expect, test, vi } from 'vitest';
import { traceRunner } from '../../../src/adapters/openai-agents/index.js';
import { agentWith, call, finish, MODES, startTraced, toolWith } from './helpers.js';

const both = (status) => [`A ${status}`, `Agent workflow ${status}`];
const never = () => new Promise(() => {});

describe.each([
  [false, true],
  [true, true],
  [false, false],
  [true, false],
])('an approval (stream: %s, task spans: %s)', (stream, includeTaskAndTurnSpans) => {
  test.each(['in memory', 'from text'])('pauses the run, which resumes %s', async (how) => {
    const traced = startTraced();
    const runner = new Runner({ groupId: 'thread-1', tracing: { includeTaskAndTurnSpans } });
    const agent = agentWith('A', [call('refund'), { text: 'Refunded.' }], {
      tools: [toolWith('refund', undefined, { needsApproval: true })],
    });
    const paused = await finish(runner.run(agent, 'Refund me', { stream }));
    expect(traced.statuses()).toEqual(both('paused'));
    expect(traced.payloads('tool.call')).toEqual([]);

    const state = how === 'in memory' ? paused.state : await RunState.fromString(agent, paused.state.toString());
    state.approve(state.getInterruptions()[0]);
    await finish(runner.run(agent, state, { stream }));
    expect(traced.statuses()).toEqual([...both('paused'), ...both('succeeded')]);
    expect(traced.ofType('tool.call').map((event) => event.agent_name)).toEqual(['A']);
    expect(traced.tokens()).toEqual(['A 100', 'A 100']);
    expect(new Set(traced.events.map((event) => event.conversation_id))).toEqual(new Set(['thread-1']));
    expect((await traced.exported()).filter((span) => span.status.code !== 0)).toEqual([]);
    expect(traced.processor.stats().openRuns).toBe(0);
  });
});

test.each([0, 1])('a resume that decides %s of two approvals pauses again', async (decided) => {
  const traced = startTraced();
  const calls = [
    { name: 'refund', arguments: { id: 1 } },
    { name: 'refund', arguments: { id: 2 } },
  ];
  const agent = agentWith('A', [{ calls }], { tools: [toolWith('refund', undefined, { needsApproval: true })] });
  const { state, interruptions } = await run(agent, 'Hi');
  if (decided) state.approve(interruptions[0]);
  expect((await run(agent, state)).interruptions).toHaveLength(2 - decided);
  expect(traced.statuses()).toEqual([...both('paused'), ...both('paused')]);
});

test('an approval inside an agent used as a tool pauses both agents', async () => {
  const traced = startTraced();
  const inner = agentWith('Inner', [call('refund'), { text: 'Done' }], {
    tools: [toolWith('refund', undefined, { needsApproval: true })],
  });
  const outer = agentWith('A', [call('ask', { input: 'Go' }), { text: 'ok' }], {
    tools: [inner.asTool({ toolName: 'ask' })],
  });
  const { state, interruptions } = await run(outer, 'Hi');
  state.approve(interruptions[0]);
  await run(outer, state);
  expect(traced.statuses()).toEqual(['Inner paused', ...both('paused'), 'Inner succeeded', ...both('succeeded')]);
  expect(traced.tokens()).toEqual(['A 100', 'A 100', 'Inner 100', 'Inner 100']);
});

describe.each(MODES.filter(({ stream }) => stream))('a stream from the $api API', ({ api }) => {
  const afterTool = (reply) => agentWith('A', [call('find'), reply], { api, tools: [toolWith('find')] });

  test('that the caller leaves is cancelled, with what had finished', async () => {
    const traced = startTraced();
    const result = await run(afterTool({ text: 'Half', midStream: never }), 'Hi', { stream: true });
    for await (const event of result) if (event.data?.delta === 'Half') break;
    await vi.waitFor(() => expect(traced.statuses()).toEqual(both('cancelled')), 10_000);
    expect(traced.tokens()).toEqual(['A 100']);
    expect(traced.ofType('model.invoke').map((event) => event.metadata?.run_status)).toEqual([undefined, 'cancelled']);
  });

  test('that is aborted during a tool is cancelled, as a traced Runner shows', async () => {
    const traced = startTraced();
    const caller = new AbortController();
    const agent = agentWith('A', [call('find')], {
      api,
      tools: [toolWith('find', async () => caller.abort() ?? 'done')],
    });
    await finish(traceRunner(new Runner()).run(agent, 'Hi', { stream: true, signal: caller.signal }));
    await vi.waitFor(() => expect(traced.statuses()).toEqual(both('cancelled')), 10_000);
  });

  test('whose connection breaks is failed, and the caller gets the same error', async () => {
    const traced = startTraced();
    const broken = new TypeError('terminated');
    const agent = afterTool({ text: 'Half', midStream: () => Promise.reject(broken) });
    await expect(finish(run(agent, 'Hi', { stream: true }))).rejects.toBe(broken);
    expect(traced.statuses()).toEqual(both('failed'));
    expect(traced.tokens()).toEqual(['A 100']);
    expect((await traced.exported()).at(-1).attributes['error.type']).toBe('TypeError');
  });

  test('has succeeded though the processor is shut down as soon as it completes', async () => {
    const traced = startTraced();
    await (await run(agentWith('A', [{ text: 'ok' }], { api }), 'Hi', { stream: true })).completed;
    await traced.processor.shutdown();
    expect(traced.statuses()).toEqual(both('succeeded'));
  });

  test('reaches the caller chunk by chunk', async () => {
    const traced = startTraced();
    let seen = () => {};
    const midStream = () => new Promise((resolve) => (seen = resolve));
    const result = await run(agentWith('A', [{ text: 'Hello', midStream }], { api }), 'Hi', { stream: true });
    for await (const _ of result.toTextStream()) setImmediate(() => seen());
    await finish(result);
    expect(traced.statuses()).toEqual(both('succeeded'));
  });
});

test.each([
  [undefined, 'failed'],
  [{ maxTurns: () => ({ finalOutput: 'Sorry' }) }, 'succeeded'],
])('running out of turns, with handlers %o, is %s', async (errorHandlers, status) => {
  const traced = startTraced();
  const agent = agentWith('A', () => call('find'), { tools: [toolWith('find')] });
  await run(agent, 'Hi', { maxTurns: 2, errorHandlers }).catch(() => {});
  expect(traced.statuses()).toEqual(both(status));
  expect(traced.tokens()).toEqual(['A 100', 'A 100']);
});

test('a run that goes on after its eviction keeps its trace and usage', async () => {
  const traced = startTraced({ maxOpenRuns: 1 });
  let answer = (_reply) => {};
  const slow = agentWith('A', [new Promise((resolve) => (answer = resolve)), { text: 'ok' }], {
    tools: [toolWith('find')],
  });
  const running = run(slow, 'Hi');
  await vi.waitFor(() => expect(slow.model.requests).toHaveLength(1));
  await run(agentWith('B', [{ text: 'ok' }]), 'Hi');
  answer(call('find'));
  await running;
  expect(traced.statuses()).toEqual([...both('incomplete'), 'B succeeded', 'Agent workflow succeeded']);
  expect(traced.tokens()).toEqual(['A 100', 'A 100', 'B 100']);
  expect(new Set(traced.events.filter((event) => event.agent_name === 'A').map((event) => event.trace_id)).size).toBe(
    1,
  );
  expect(traced.processor.stats().openRuns).toBe(0);
});

test.each(MODES)('a traced Runner adds nothing twice ($api, stream: $stream)', async ({ api, stream }) => {
  const traced = startTraced();
  const next = agentWith('A', [call('find'), { text: 'ok' }], {
    api,
    tools: [toolWith('find')],
    handoffDescription: 'Finds',
  });
  const first = agentWith('First', [call('transfer_to_A')], { api, handoffs: [next] });
  await finish(traceRunner(traceRunner(new Runner())).run(first, 'Hi', { stream }));
  expect(traced.statuses()).toEqual(['First succeeded', ...both('succeeded')]);
  expect(traced.payloads('agent.handoff')).toHaveLength(1);
  expect(traced.payloads('environment.config')[1].environment.attributes.handoff_description).toBe('Finds');
});

test("a resume whose tool gives the agent's output has succeeded", async () => {
  const traced = startTraced();
  const tools = [toolWith('refund', undefined, { needsApproval: true })];
  const agent = agentWith('A', [call('refund')], { tools, toolUseBehavior: 'stop_on_first_tool' });
  const { state, interruptions } = await run(agent, 'Hi');
  state.approve(interruptions[0]);
  await run(agent, state);
  expect(traced.statuses()).toEqual([...both('paused'), ...both('succeeded')]);
});

test.each([true, false])(
  'a handoff on the last allowed turn is recorded (task spans: %s)',
  async (includeTaskAndTurnSpans) => {
    const traced = startTraced();
    const agent = agentWith('A', [call('transfer_to_B')], { handoffs: [agentWith('B', [])] });
    await expect(run(agent, 'Hi', { maxTurns: 1, tracing: { includeTaskAndTurnSpans } })).rejects.toThrow('Max turns');
    await vi.waitFor(() => expect(traced.statuses()).toEqual(['A succeeded', 'Agent workflow failed']), 10_000);
    expect(traced.ofType('agent.handoff').map(({ metadata }) => metadata.hash_basis)).toEqual(['route']);
  },
);
