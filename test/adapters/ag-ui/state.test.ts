import { HttpAgent } from '@ag-ui/client';
import { expect, test } from 'vitest';
import { AgentRuntime } from '../../../src/adapters/ag-ui/index.js';
import { createRecorder, hashContext, withOrg } from '../../../src/index.js';
import { startTracing } from '../../support/tracing.js';
import { delta, key, replay, runOf, say, setUp, snapshot } from './support.js';

const message = (id) => ({ id, role: 'user', content: id });
const content = { processor: { captureContent: true } };

test('each event reaches its observer before its commit, and both get the key', async () => {
  const order = [];
  const keys = new Set();
  const note = (thread, what) => order.push(what) && keys.add(JSON.stringify(thread));
  const runtime = { busObserver: note, eventObserver: (thread, { type }) => note(thread, type) };
  const { agent } = await setUp(runOf(snapshot({ n: 1 }), delta('replace', '/n', 2)), {
    runtime,
    attach: { scope: 'room' },
  });
  await withOrg('a', () => agent.runAgent());
  expect(order).toEqual([
    'RUN_STARTED',
    'STATE_SNAPSHOT',
    'agui.snapshot',
    'STATE_DELTA',
    'agui.delta',
    'RUN_FINISHED',
  ]);
  expect([...keys].map((text) => JSON.parse(text))).toEqual([{ threadId: 't1', orgId: 'a', scope: 'room' }]);
});

test('observers that throw or edit their event cannot change a run', async () => {
  const vandal = (_key, event) => {
    if (event.snapshot) event.snapshot.n = 99;
    if (event.delta) event.delta = 'changed';
    throw new Error('broken');
  };
  const { agent, tracing, statuses } = await setUp(runOf(snapshot({ n: 1 }), ...say('m', ['hi'])), {
    runtime: { eventObserver: vandal, busObserver: () => JSON.parse('{') },
  });
  await agent.runAgent();
  expect([agent.state, agent.messages[0].content, statuses()]).toEqual([{ n: 1 }, 'hi', ['succeeded']]);
  expect(tracing.problems.map(({ kind }) => kind)).toEqual(Array(7).fill('observer_failed'));
});

test("another subscriber's stopPropagation hides no event", async () => {
  const { url, runtime, seen, statuses } = await setUp(runOf(...say('m', ['hi'])));
  const agent = new HttpAgent({ url });
  agent.subscribe({ onEvent: () => ({ stopPropagation: true }) });
  runtime.attach(agent);
  await agent.runAgent();
  expect([seen.length, statuses()]).toEqual([5, ['succeeded']]);
});

test('commits chain from {}, replay from their patches and sit under their run', async () => {
  const script = runOf(snapshot({ list: [1] }), delta('add', '/list/-', 2), snapshot({ list: [1, 2] }), snapshot([3]));
  const { agent, runtime, tracing, commits, runSpans } = await setUp(script, { ...content, attach: { scope: 's' } });
  runtime.seedThreadState({ ...key, scope: 's' }, { list: [] });
  await agent.runAgent();
  runtime.bus({ ...key, scope: 's' }).update((list) => [...list, 4]);
  const changes = tracing.ofType('agent.state.change');
  expect(commits).toHaveLength(6);
  expect(replay(changes)).toEqual([{ list: [] }, { list: [1] }, { list: [1, 2] }, [3], [3, 4]]);
  const [run] = await runSpans();
  const inRun = run.spanContext().spanId;
  expect(run.attributes['spanledger.state.scope']).toBe('s');
  expect(changes.map((event) => [event.metadata.tag, event.parent_span_id])).toEqual([
    ['seed.initial', undefined],
    ['agui.snapshot', inRun],
    ['agui.delta', inRun],
    ['agui.snapshot', inRun],
    [undefined, undefined],
  ]);
  for (const event of changes) expect(event).toMatchObject({ conversation_id: 't1', metadata: { scope: 's' } });
});

test('quick and nested commits keep their order in time, and a reopened thread starts from {}', () => {
  const tracing = startTracing({ captureContent: true });
  const runtime = new AgentRuntime({
    busObserver: (_key, tag) => tag && runtime.bus(key).update((s) => ({ ...s, tag })),
  });
  for (let n = 0; n < 200; n++) runtime.bus(key).setAgentState({ n }, 'write');
  expect(replay(tracing.ofType('agent.state.change'))).toHaveLength(400);
  runtime.closeThread(key);
  expect(runtime.bus(key).agentState).toEqual({});
  runtime.bus(key).setAgentState({ n: 0 });
  expect(replay(tracing.ofType('agent.state.change').slice(400))).toEqual([{ n: 0 }]);
});

test('a rejected patch commits nothing and labels no later write', async () => {
  const { agent, runtime, commits } = await setUp(runOf(snapshot({ n: 1 }), delta('remove', '/missing')));
  await agent.runAgent(
    {},
    {
      onStateDeltaEvent: () => agent.setState({ n: 2 }),
      onRunFinishedEvent: () => ({ state: { n: 3 } }),
    },
  );
  runtime.bus(key).setAgentState({ n: 4 });
  expect(commits).toEqual([['agui.snapshot', { n: 1 }], ...[2, 3, 4].map((n) => [undefined, { n }])]);
});

test('a local write during a run survives later deltas, good and bad', async () => {
  const { agent, runtime, commits } = await setUp(
    runOf(snapshot({ n: 1 }), delta('remove', '/missing'), delta('replace', '/n', 2)),
  );
  const bus = runtime.bus(key);
  bus.addObserver((tag) => tag === 'agui.snapshot' && bus.update((state) => ({ ...state, mine: true }), 'ui'));
  await agent.runAgent();
  expect(commits).toEqual([
    ['agui.snapshot', { n: 1 }],
    ['ui', { n: 1, mine: true }],
    ['agui.delta', { n: 2, mine: true }],
  ]);
  expect(agent.state).toEqual({ n: 2, mine: true });
  expect(Object.isFrozen(agent.state)).toBe(false);
});

test.each(['before', 'after'])('seeds made %s attach are what the next run sends', async (when) => {
  const { url, runtime, requests, commits } = await setUp(runOf());
  const agent = new HttpAgent({ url, threadId: 't2' });
  if (when === 'after') runtime.attach(agent);
  runtime.seedThreadState({ threadId: 't2' }, { n: 1 });
  runtime.seedThreadHistory({ threadId: 't2' }, { messages: [message('old')], state: { n: 2 } });
  runtime.attach(agent);
  agent.addMessage(message('new'));
  const { newMessages } = await agent.runAgent();
  await agent.runAgent();
  const sent = { state: { n: 2 }, messages: [message('old'), message('new')] };
  expect(requests.map(({ input }) => input)).toMatchObject([sent, sent]);
  expect(commits.map(([tag]) => tag)).toEqual(['seed.initial', 'seed.history']);
  expect(newMessages).toEqual([]);
});

test("an agent run for two tenants sends each one's own seeds", async () => {
  const { agent, runtime, requests, tracing } = await setUp(runOf(), { processor: { multiTenant: true } });
  runtime.seedThreadHistory({ ...key, orgId: 'a' }, { messages: [message('of a')], state: { of: 'a' } });
  agent.addMessage(message('own'));
  await withOrg('a', () => agent.runAgent());
  await withOrg('b', () => agent.runAgent());
  expect(requests.map(({ input }) => [input.state, input.messages])).toEqual([
    [{ of: 'a' }, [message('of a'), message('own')]],
    [{}, [message('own')]],
  ]);
  expect(tracing.ofType('agent.state.change').map((event) => event.org_id)).toEqual(['a']);
  expect(tracing.problems).toEqual([]);
});

test("the agent's own state starts a new thread, however it is set", async () => {
  const { agent, runtime, requests, commits } = await setUp(runOf(), { agent: { initialState: { a: 1 } } });
  runtime.bus(key).update((state) => ({ ...state, b: 2 }), 'ui');
  agent.state.c = 3;
  await agent.runAgent();
  expect(requests[0].input.state).toEqual({ a: 1, b: 2, c: 3 });
  expect(commits.map(([tag]) => tag)).toEqual([undefined, 'ui', undefined]);
  expect(runtime.bus(key).agentState).toEqual({ a: 1, b: 2, c: 3 });
});

test('an agent whose thread id changes follows the new thread', async () => {
  const { agent, runtime, requests } = await setUp(runOf(delta('add', '/ran', true)));
  await agent.runAgent();
  runtime.seedThreadState({ threadId: 't2' }, { second: true });
  agent.threadId = 't2';
  runtime.bus(key).setAgentState({ first: true });
  await agent.runAgent();
  expect(requests[1].input.state).toEqual({ second: true });
  expect(runtime.bus(key).agentState).toEqual({ first: true });
});

test('tenants and scopes never share a bus, and a commit has the tenant of its key', async () => {
  const tracing = startTracing({ multiTenant: true });
  const runtime = new AgentRuntime();
  const bus = withOrg('a', () => runtime.bus(key));
  const others = [{ orgId: 'b' }, { orgId: 'a', scope: 'x' }, { orgId: 'a:x' }, {}];
  expect(new Set([bus, ...others.map((rest) => runtime.bus({ ...key, ...rest }))]).size).toBe(5);
  expect(runtime.bus({ ...key, orgId: 'a' })).toBe(bus);
  bus.setAgentState({ n: 1 });
  const recorder = createRecorder({ framework: 'mine' });
  await withOrg('b', () => recorder.agent({ name: 'other' }, async () => bus.setAgentState({ n: 2 })));
  const changes = tracing.ofType('agent.state.change');
  expect(changes.map(({ org_id, payload }) => [org_id, payload.state.after_hash])).toEqual([
    ['a', hashContext({ n: 1 })],
    ['a', hashContext({ n: 2 })],
  ]);
  expect(changes[1].trace_id).not.toBe(tracing.ofType('agent.input')[0].trace_id);
});

test('closing a thread during a run stops its commits and keeps the run', async () => {
  const { agent, runtime, commits, statuses } = await setUp(runOf(snapshot({ n: 1 }), snapshot({ n: 2 })));
  const bus = runtime.bus(key);
  bus.addObserver(() => runtime.closeThread(key));
  await agent.runAgent();
  expect([commits.length, agent.state, statuses()]).toEqual([1, { n: 2 }, ['succeeded']]);
  expect(runtime.bus(key)).not.toBe(bus);
});

test('disposing a bus closes its thread', () => {
  const runtime = new AgentRuntime();
  const bus = runtime.bus(key);
  bus.dispose();
  expect(runtime.bus(key)).not.toBe(bus);
});

test.each(['detach', 'dispose'])('after %s the agent is as it was', async (how) => {
  const { url, runtime, tracing, seen, requests } = await setUp(runOf(snapshot({ n: 1 })));
  const agent = new HttpAgent({ url });
  const before = { ...agent, _threadId: agent.threadId };
  const detach = runtime.attach(agent);
  if (how === 'detach') detach();
  else runtime.dispose();
  expect({ ...agent }).toEqual(before);
  expect(agent.abortRun).toBe(HttpAgent.prototype.abortRun);
  await agent.runAgent();
  expect([tracing.events, seen, requests[0].headers.traceparent]).toEqual([[], [], undefined]);
});

test.each([[[0, 1]], [[1, 0]]])('two runtimes that detach in the order %j leave the agent as it was', (order) => {
  const agent = new HttpAgent({ url: 'http://127.0.0.1/unused', ...key });
  const before = Object.getOwnPropertyDescriptors(agent);
  const detachers = order.map(() => new AgentRuntime().attach(agent));
  for (const index of order) detachers[index]();
  expect(Object.getOwnPropertyDescriptors(agent)).toEqual(before);
});

test.each([
  [() => new AgentRuntime({ busObserver: 1 }), /busObserver must be a function/],
  [() => new AgentRuntime().attach({}), /@ag-ui\/client/],
  [() => new AgentRuntime().bus('t1'), /thread key/],
  [() => new AgentRuntime().seedThreadHistory(key, []), /messages/],
])('a wrong argument is named (%#)', (misuse, message) => {
  expect(misuse).toThrow(message);
});

test("a write from another subscriber's onStateDeltaEvent survives that delta, good or bad", async () => {
  const { agent, runtime, commits } = await setUp(
    runOf(
      snapshot({ list: [], seen: 0 }),
      delta('add', '/list/-', 'a'),
      delta('remove', '/missing'),
      delta('add', '/list/-', 'b'),
    ),
  );
  const bus = runtime.bus(key);
  const onStateDeltaEvent = () => void bus.update((state) => ({ ...state, seen: state.seen + 1 }), 'ui');
  await agent.runAgent({}, { onStateDeltaEvent });
  expect(commits.slice(1)).toEqual([
    ['ui', { list: [], seen: 1 }],
    ['agui.delta', { list: ['a'], seen: 1 }],
    ['ui', { list: ['a'], seen: 2 }],
    ['ui', { list: ['a'], seen: 3 }],
    ['agui.delta', { list: ['a', 'b'], seen: 3 }],
  ]);
  expect(agent.state).toEqual({ list: ['a', 'b'], seen: 3 });
});
