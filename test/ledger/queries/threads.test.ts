import { HttpAgent } from '@ag-ui/client';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { AgentRuntime } from '../../../src/adapters/ag-ui/index.js';
import { hashContext } from '../../../src/index.js';
import { runOf, startServer } from '../../adapters/ag-ui/support.js';
import { NOON, runSpan, serve, span } from '../../server/support.js';

const THREAD = { org: 'acme', thread: 't' };
const inThread = { 'spanledger.framework': 'ag_ui', 'gen_ai.conversation.id': 't' };

async function serveBus(options = {}) {
  const served = await serve({ captureContent: true, ...options });
  const runtime = new AgentRuntime();
  onTestFinished(() => runtime.dispose());
  return {
    ...served,
    runtime,
    async commit(states, key = { threadId: 't' }) {
      for (const state of states) runtime.bus(key).setAgentState(state, 'ui.edit');
      await served.flush();
    },
    async details(thread = THREAD) {
      const { items } = await served.get('thread', thread);
      return Promise.all(items.map(({ id }) => served.get('thread/entry', { ...thread, entry: id })));
    },
  };
}

test('the state at each commit is the state that was committed', async () => {
  const { commit, details } = await serveBus();
  const keys = fc.constantFrom('a', 'b', 'a/b', '~0', '', '0', '-', 'constructor', 'toString');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, 'x', false),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(keys, tie('value'), { maxKeys: 3 }),
    ),
  }));
  const states = fc
    .sample(fc.oneof(fc.dictionary(keys, value), fc.array(value)), { seed: 7, numRuns: 150 })
    .map((state) => JSON.parse(JSON.stringify(state)));
  await commit(states);
  const found = await details();
  expect(found.map(({ state }) => hashContext(state))).toEqual(states.map(hashContext));
  expect(found.every(({ verified }) => verified)).toBe(true);
});

test('a diff has the values before and after', async () => {
  const { commit, details } = await serveBus();
  await commit([{ cart: { items: 1 }, note: 'gift' }, { cart: { items: 2 } }]);
  const [first, second] = await details();
  expect(first.entry.changes).toContainEqual({ op: 'add', path: '/cart', after: { items: 1 } });
  expect(second.entry.changes).toEqual([
    { op: 'remove', path: '/note', before: 'gift' },
    { op: 'replace', path: '/cart/items', before: 1, after: 2 },
  ]);
});

test('a thread that is opened again starts from nothing', async () => {
  const { commit, details, runtime } = await serveBus();
  await commit([{ a: 1 }]);
  runtime.closeThread({ threadId: 't' });
  await commit([{ b: 2 }]);
  expect((await details()).map(({ state }) => state)).toEqual([{ a: 1 }, { b: 2 }]);
});

test('the events of a thread that is opened again and never commits have no state', async () => {
  const { commit, details, runtime } = await serveBus();
  const { url } = await startServer(runOf());
  await commit([{ a: 1 }]);
  runtime.closeThread({ threadId: 't' });
  const agent = new HttpAgent({ url, threadId: 't' });
  runtime.attach(agent);
  await agent.runAgent();
  await commit([]);
  expect((await details()).map(({ entry, state }) => [entry.tag, state]).slice(1)).toEqual([
    ['agui.runstarted', {}],
    ['agui.runfinished', {}],
  ]);
});

test('one thread id under another tenant or scope is another thread', async () => {
  const { commit, details, get } = await serveBus();
  await commit([{ a: 1 }]);
  await commit([{ b: 1 }], { threadId: 't', scope: 'room' });
  await commit([{ c: 1 }], { threadId: 't', orgId: 'globex' });
  expect((await get('threads')).total).toBe(3);
  expect((await get('threads', { find: 'ROOM' })).items).toMatchObject([{ scope: 'room', commits: 1 }]);
  expect(await details({ ...THREAD, scope: 'room' })).toMatchObject([{ state: { b: 1 } }]);
});

test('a redacted state matches its hash, which is of that form', async () => {
  const redact = (value) => JSON.parse(JSON.stringify(value).replaceAll('4242', '****'));
  const { commit, details } = await serveBus({ redact });
  await commit([{ card: '4242' }]);
  expect(await details()).toMatchObject([{ state: { card: '****' }, verified: true }]);
});

test('with content off there are commits but no state', async () => {
  const { commit, details, get } = await serveBus({ captureContent: false });
  await commit([{ a: 1 }]);
  expect(await get('thread', THREAD)).toMatchObject({
    hasContent: false,
    items: [{ afterHash: hashContext({ a: 1 }) }],
  });
  expect((await details())[0].state).toBeUndefined();
});

const commitSpan = ({ before, after, tag, patch, ...more }) =>
  span({
    kind: 'state',
    end: more.start,
    ...inThread,
    'spanledger.state.before_hash': hashContext(before),
    'spanledger.state.after_hash': hashContext(after),
    'spanledger.state.tag': tag,
    'spanledger.state.patch': JSON.stringify(patch),
    ...more,
  });

test('after a lost commit the state is unknown, not made up', async () => {
  const { post, details } = await serveBus();
  const patch = [{ op: 'add', path: '/b', value: 2 }];
  await post(commitSpan({ id: 1, start: 0, before: { a: 1 }, after: { a: 1, b: 2 }, patch }));
  const [{ entry, state }] = await details();
  expect([entry.changes, state]).toEqual([[{ op: 'add', path: '/b', after: 2 }], undefined]);
});

test.each(['/__proto__/marked', '/constructor/prototype/marked', '/toString/marked'])(
  'a patch to %s changes no prototype',
  async (path) => {
    const { post, details } = await serveBus();
    await post(commitSpan({ id: 1, start: 0, before: {}, after: { a: 1 }, patch: [{ op: 'add', path, value: 1 }] }));
    expect([(await details())[0].state, {}.marked, {}.toString.marked]).toEqual([undefined, undefined, undefined]);
  },
);

test('a commit follows its event even if the clocks disagree, and both can be filtered', async () => {
  const { post, get } = await serveBus();
  const [one, two] = [{ cart: { items: 1 } }, { cart: { items: 1 }, note: 'x' }];
  const delta = [{ op: 'add', path: '/note', value: 'x' }];
  const events = [
    { type: 'RUN_STARTED' },
    { type: 'STATE_SNAPSHOT' },
    { type: 'STATE_DELTA', delta },
    { type: 'RUN_FINISHED' },
  ];
  const log = [...events.map((event) => ({ ...event, at: NOON + 5 })), { type: 'SHORTENED', omitted: 3 }];
  await post(
    commitSpan({ id: 3, parent: 1, start: 6, before: one, after: two, tag: 'agui.delta', patch: delta }),
    commitSpan({
      id: 2,
      parent: 1,
      start: 4,
      before: {},
      after: one,
      tag: 'agui.snapshot',
      patch: [{ op: 'add', path: '/cart', value: one.cart }],
    }),
    runSpan({ id: 1, ...inThread, 'spanledger.source.events': JSON.stringify(log) }),
  );
  const shown = async (query) =>
    (await get('thread', { ...THREAD, ...query })).items.map(({ event, tag }) => event?.type ?? tag).join(' ');
  expect(await shown({})).toBe(
    'RUN_STARTED STATE_SNAPSHOT agui.snapshot STATE_DELTA agui.delta RUN_FINISHED SHORTENED',
  );
  expect(await shown({ tag: 'agui.delta' })).toBe('agui.delta');
  expect(await shown({ tag: 'agui.*', show: 'commit' })).toBe('agui.snapshot agui.delta');
  expect(await shown({ tag: 'RUN_*' })).toBe('RUN_STARTED RUN_FINISHED');
  expect(await shown({ path: 'note' })).toBe('STATE_DELTA agui.delta');
  expect(await shown({ path: '/cart/items' })).toBe('agui.snapshot');
  expect(await shown({ path: '/cart/other' })).toBe('');
});

test('a pointer matches whole segments, and the items that a removal shifts', async () => {
  const { post, get } = await serveBus();
  const items = Array.from({ length: 13 }, (_, qty) => ({ qty }));
  const states = [
    {},
    { items: [] },
    { items: items.slice(0, 1) },
    { items },
    { items: items.with(12, 0) },
    { items: items.with(12, 0).slice(1) },
  ];
  const patches = [
    [{ op: 'add', path: '/items', value: [] }],
    [{ op: 'add', path: '/items/0', value: items[0] }],
    [{ op: 'replace', path: '/items', value: items }],
    [{ op: 'replace', path: '/items/12', value: 0 }],
    [{ op: 'remove', path: '/items/0' }],
  ];
  const commitAt = (patch, n) =>
    commitSpan({ id: n + 1, start: n, before: states[n], after: states[n + 1], tag: `${n}`, patch });
  await post(...patches.map(commitAt));
  for (const path of ['/items/1/qty', '/items/1']) {
    expect((await get('thread', { ...THREAD, path })).items.map(({ tag }) => tag)).toEqual(['2', '4']);
  }
});

test.each([
  ['the thread is opened again', {}, { state: {}, verified: true }],
  ['a missing commit', { a: 2 }, {}],
])('after %s, an event does not get the old state', async (_, before, expected) => {
  const { post, details } = await serveBus();
  const adding = (key) => ({ tag: 'agui.delta', patch: [{ op: 'add', path: `/${key}`, value: 1 }] });
  const log = JSON.stringify([{ type: 'RUN_STARTED' }, { type: 'STATE_DELTA', at: NOON + 101 }]);
  await post(
    commitSpan({ id: 1, start: 0, before: {}, after: { a: 1 }, ...adding('a') }),
    runSpan({ id: 2, start: 100, ...inThread, 'spanledger.source.events': log }),
    commitSpan({ id: 3, parent: 2, start: 102, before, after: { ...before, b: 1 }, ...adding('b') }),
  );
  const [, { entry, ...started }, delta, commit] = await details();
  expect([entry.event.type, started]).toEqual(['RUN_STARTED', expected]);
  expect(commit.entry.cause).toEqual({ id: delta.entry.id, type: 'STATE_DELTA' });
});
