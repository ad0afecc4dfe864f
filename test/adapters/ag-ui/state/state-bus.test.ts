import { expect, test } from 'vitest';
import { StateBus } from '../../../../src/adapters/ag-ui/index.js';
import { hashContext } from '../../../../src/index.js';
import { startTracing } from '../../../support/tracing.js';

function observed(initial?) {
  const bus = new StateBus(initial);
  const calls = [];
  const listen = (name) => bus.addObserver((tag, state) => calls.push([name, tag, state]));
  return { bus, calls, listen };
}

test('observers are called after the commit, in order, with the tag and the very snapshot', () => {
  const { bus, calls, listen } = observed();
  expect(bus.agentState).toEqual({});
  let current: unknown;
  bus.addObserver((_tag, state) => {
    current = state === bus.agentState;
  });
  listen('a');
  listen('b');
  bus.setAgentState({ n: 1 }, 'set');
  bus.update(({ n }) => ({ n: n + 1 }));
  expect(current).toBe(true);
  expect(calls).toEqual([
    ['a', 'set', { n: 1 }],
    ['b', 'set', { n: 1 }],
    ['a', undefined, { n: 2 }],
    ['b', undefined, { n: 2 }],
  ]);
});

test("a snapshot is deeply frozen, and the caller's object stays its own", () => {
  const mine = Object.freeze({ list: [{ n: 1 }] });
  const bus = new StateBus();
  bus.setAgentState(mine);
  mine.list[0].n = 2;
  mine.list.push({ n: 3 });
  expect(bus.agentState).toEqual({ list: [{ n: 1 }] });
  for (const part of [bus.agentState, bus.agentState.list, bus.agentState.list[0]]) {
    expect(Object.isFrozen(part)).toBe(true);
  }
});

test('unchanged subtrees are shared, even when they arrive as copies', () => {
  const { bus, calls, listen } = observed({ kept: { deep: [1] }, rows: [{ n: 1 }, { n: 2 }] });
  const before = bus.agentState;
  bus.setAgentState({ kept: { deep: [1] }, rows: [{ n: 1 }, { n: 3 }] });
  expect(bus.agentState.kept).toBe(before.kept);
  expect(bus.agentState.rows[0]).toBe(before.rows[0]);
  expect(before.rows[1]).toEqual({ n: 2 });
  const second = bus.agentState;
  listen('a');
  bus.setAgentState(structuredClone(second), 'same');
  expect(bus.agentState).toBe(second);
  expect(calls).toHaveLength(1);
});

test('observers may come and go during a dispatch', () => {
  const { bus, calls, listen } = observed();
  const stopSelf = bus.addObserver(() => {
    stopSelf();
    stopOther();
    listen('late');
  });
  const stopOther = listen('removed');
  listen('sibling');
  bus.setAgentState({ n: 1 }, 'one');
  bus.setAgentState({ n: 2 }, 'two');
  expect(calls.map(([name, tag]) => `${name} ${tag}`)).toEqual(['sibling one', 'sibling two', 'late two']);
});

test('one function registered twice has two disposers', () => {
  const bus = new StateBus();
  let count = 0;
  const observer = () => count++;
  const stop = bus.addObserver(observer);
  bus.addObserver(observer);
  stop();
  stop();
  bus.setAgentState({});
  expect(count).toBe(1);
});

test('an observer that throws or rejects is reported and stops nothing', async () => {
  const { problems } = startTracing();
  const { bus, calls, listen } = observed();
  const error = new Error('broken');
  bus.addObserver(() => {
    throw error;
  });
  bus.addObserver(() => Promise.reject(error));
  listen('a');
  bus.setAgentState({ n: 1 });
  await Promise.resolve();
  expect(calls).toHaveLength(1);
  expect(problems.map(({ kind, cause }) => [kind, cause])).toEqual(Array(2).fill(['observer_failed', error]));
});

test("an observer's write is readable at once and delivered after the current one", () => {
  const { bus, calls, listen } = observed();
  let readBack: unknown;
  listen('a');
  bus.addObserver((tag) => {
    if (tag !== 'outer') return;
    bus.update(({ n }) => ({ n: n + 1 }), 'inner');
    readBack = bus.agentState;
  });
  listen('b');
  bus.setAgentState({ n: 1 }, 'outer');
  expect(readBack).toEqual({ n: 2 });
  expect(calls.map(([name, , { n }]) => name + n)).toEqual(['a1', 'b1', 'a2', 'b2']);
});

test('an observer that always writes is stopped and reported, and the bus goes on', () => {
  const { problems } = startTracing();
  const bus = new StateBus({ n: 0 });
  const stop = bus.addObserver(() => bus.update(({ n }) => ({ n: n + 1 })));
  bus.setAgentState({ n: 0 });
  expect(bus.agentState.n).toBe(10_000);
  expect(problems.map(({ cause }) => cause.message)).toEqual([expect.stringContaining('loop')]);
  stop();
  bus.setAgentState({ n: -1 });
  expect(bus.agentState.n).toBe(-1);
});

test.each([
  ['throws', () => JSON.parse('{'), SyntaxError],
  ['edits the snapshot', (state) => Object.assign(state, { n: 2 }), TypeError],
  ['returns nothing', () => {}, /must return it/],
  ['is async', async () => ({ n: 2 }), /without awaiting/],
])('an update that %s commits nothing', (_what, change, error) => {
  const { bus, calls, listen } = observed({ n: 1 });
  listen('a');
  expect(() => bus.update(change)).toThrow(error);
  expect([bus.agentState, calls]).toEqual([{ n: 1 }, []]);
});

test('after dispose, writes and registrations do nothing', () => {
  const { bus, calls, listen } = observed({ n: 1 });
  const stop = listen('early');
  bus.dispose();
  bus.dispose();
  listen('late')();
  bus.setAgentState({ n: 2 });
  bus.update(() => expect.unreachable());
  stop();
  expect([bus.agentState, calls]).toEqual([{ n: 1 }, []]);
});

test('a state that is not JSON gets placeholders, is reported, and hashes like the original', () => {
  const { problems } = startTracing();
  const odd = {
    big: 1n,
    when: new Date(0),
    get broken() {
      throw new Error('no');
    },
  };
  odd.self = odd;
  const { agentState } = new StateBus(odd);
  expect(agentState).toEqual({
    big: '[BigInt 1]',
    when: '1970-01-01T00:00:00.000Z',
    broken: '[Unreadable]',
    self: '[Circular]',
  });
  expect(hashContext(agentState)).toBe(hashContext(odd));
  expect(problems.map(({ kind }) => kind)).toEqual(['content_shortened']);
});

test('fields named like those of Object.prototype are ordinary fields', () => {
  const text = '{"__proto__":{"admin":true},"constructor":{},"toString":1}';
  const bus = new StateBus();
  bus.setAgentState(JSON.parse(text));
  expect(JSON.stringify(bus.agentState)).toBe(text);
  expect(bus.agentState.admin).toBeUndefined();
});
