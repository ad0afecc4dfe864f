import { createHash } from 'node:crypto';
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AgentRuntime } from '../../src/adapters/ag-ui/index.js';
import { instrumentLangGraph } from '../../src/adapters/langgraph/index.js';
import { createRecorder, withOrg } from '../../src/index.js';
import { startTracing } from '../support/tracing.js';
import { call, cli, cliJson, line, lineOf, span } from './helpers.js';

const sha256 = (text) => `sha256:${createHash('sha256').update(text).digest('hex')}`;
const counts = (verified, mismatched, unverifiable) => ({ verified, mismatched, unverifiable });
const redact = (value) => JSON.parse(JSON.stringify(value).replaceAll('secret', '***'));

async function handoffs(options, contexts) {
  const tracing = startTracing(options);
  const recorder = createRecorder({ framework: 'test' });
  for (const context of contexts) recorder.handoff({ from: 'a', to: 'b', context });
  return lineOf(await tracing.exported());
}

test('a handoff is verified when its context is recorded whole, redacted or not, and is otherwise unverifiable', async () => {
  const whole = [{ b: 1, a: ['é', 1e21] }, 'text', '{"looks":"like JSON"}', '', null];
  const changed = [{ key: 'secret' }, 'x'.repeat(2 ** 20 + 1), 'data:image/png;base64,AAAA', undefined];
  const input = await handoffs({ captureContent: true, redact }, [...whole, ...changed]);
  expect(await cliJson(['verify'], input + input)).toMatchObject({ status: 0, checks: { handoffs: counts(7, 0, 2) } });
});

test('with content off, no handoff is a mismatch', async () => {
  const { status, checks } = await cliJson(['verify'], await handoffs({}, [{ amount: 100 }]));
  expect([status, checks.handoffs]).toEqual([0, { ...counts(0, 0, 1), reasons: { 'no context is recorded': 1 } }]);
});

test('a changed context fails and is named, even behind an unchanged copy', async () => {
  const input = await handoffs({ captureContent: true }, [{ payee: 'alice' }]);
  const { status, out } = await cli(['verify'], input + input.replace('alice', 'mallory'));
  expect(status).toBe(1);
  expect(out).toMatch(/^<stdin>:2: mismatch in span [0-9a-f]{32}:[0-9a-f]{16}: /);
  expect(out).toContain(`${sha256('{"payee":"mallory"}')}, but handoff_context_hash is ${sha256('{"payee":"alice"}')}`);
});

test('an invalid span fails with status 1, and an unreadable line alone with 2', async () => {
  const invalid = await cliJson(['verify'], line(call(), call({ 'spanledger.cost_usd': -1 })));
  expect(invalid).toMatchObject({ status: 1, checks: { events: counts(2, 1, 0) } });
  expect(invalid.mismatches[0].reason).toContain('api_cost_usd');
  expect((await cli(['verify'], `${line(call())}oops\n`)).status).toBe(2);
});

async function commits(options, work) {
  const tracing = startTracing(options);
  const runtime = new AgentRuntime();
  work(runtime);
  runtime.dispose();
  return tracing.exported();
}
const key = { threadId: 't' };
const commitAll = (states) => (runtime) => {
  for (const state of states) runtime.bus(key).setAgentState(state);
};

test('threads chain apart by tenant and scope, start again when reopened, and may arrive in any order', async () => {
  const spans = await commits({ captureContent: true }, (runtime) => {
    for (const n of [1, 2, 3]) {
      runtime.bus(key).setAgentState({ n });
      runtime.bus({ ...key, scope: 'room' }).setAgentState({ room: n });
      withOrg('globex', () => runtime.bus(key).setAgentState({ other: n }));
      if (n === 2) runtime.closeThread(key);
    }
  });
  const result = await cliJson(['verify'], lineOf(spans.toReversed()) + lineOf(spans));
  expect(result).toMatchObject({ status: 0, checks: { state_links: counts(9, 0, 0), state_patches: counts(9, 0, 0) } });
});

test('any history of states is rebuilt from its patches', async () => {
  const states = fc.sample(fc.jsonValue({ maxDepth: 3 }), { seed: 7, numRuns: 300 });
  const spans = await commits({ captureContent: true }, commitAll(states));
  const { checks } = await cliJson(['verify'], lineOf(spans));
  expect(spans.length).toBeGreaterThan(200);
  expect(checks.state_patches).toMatchObject(counts(spans.length, 0, 0));
});

test('keys that name a prototype are ordinary state', async () => {
  const states = ['{"__proto__":{"a":1}}', '{"__proto__":{"a":2},"constructor":{"prototype":1}}', '{"toString":1}'];
  const spans = await commits({ captureContent: true }, commitAll(states.map((text) => JSON.parse(text))));
  expect((await cliJson(['verify'], lineOf(spans))).checks.state_patches).toMatchObject({ mismatched: 0 });
  expect({}.a).toBeUndefined();
});

test('a missing commit and a changed patch are mismatches; a late start is not', async () => {
  const spans = await commits({ captureContent: true }, commitAll([{ a: 'one' }, { a: 'two' }, { a: 'three' }]));
  expect(await cliJson(['verify'], lineOf([spans[0], spans[2]]))).toMatchObject({
    status: 1,
    checks: { state_links: counts(1, 1, 0) },
  });
  expect(await cliJson(['verify'], lineOf(spans).replace('two', 'six'))).toMatchObject({
    status: 1,
    checks: { state_links: counts(3, 0, 0), state_patches: counts(1, 1, 1) },
  });
  expect(await cliJson(['verify'], lineOf(spans.slice(1)))).toMatchObject({
    status: 0,
    checks: { state_links: counts(1, 0, 1) },
  });
});

test.each([
  ['shortened', { captureContent: true }, 'x'.repeat(2 ** 20), counts(1, 0, 2)],
  ['not recorded', {}, 'text', counts(0, 0, 3)],
])('a patch that is %s is unverifiable', async (_, options, value, state_patches) => {
  const spans = await commits(options, commitAll([{ n: 1 }, { n: 1, value }, { n: 2, value }]));
  const result = await cliJson(['verify'], lineOf(spans));
  expect(result).toMatchObject({ status: 0, checks: { state_links: counts(3, 0, 0), state_patches } });
});

const change = (before, after, attributes = {}, fields = {}) =>
  span(
    {
      'spanledger.kind': 'state',
      'spanledger.state.before_hash': sha256(before),
      'spanledger.state.after_hash': sha256(after),
      ...attributes,
    },
    { parentSpanId: 'f'.repeat(16), ...fields },
  );

test('changes made at one instant are put in the order in which they link', async () => {
  const input = line(change('b', 'd'), change('c', 'b'), change('b', 'c'), change('a', 'b'));
  expect((await cliJson(['verify'], input)).checks.state_links).toMatchObject(counts(3, 0, 1));
});

test('a patch that doubles the state again and again is given up', async () => {
  const patch = Array.from({ length: 60 }, (_, index) => ({ op: 'copy', from: '', path: `/${index}` }));
  const thread = { 'spanledger.framework': 'ag_ui', 'gen_ai.conversation.id': 't' };
  const input = line(change('{}', 'huge', { ...thread, 'spanledger.state.patch': JSON.stringify(patch) }));
  expect((await cliJson(['verify'], input)).checks.state_patches).toMatchObject(counts(0, 0, 1));
});

test('a LangGraph run with parallel nodes chains, and breaks when a step is removed', async () => {
  const tracing = startTracing();
  const State = Annotation.Root({ log: Annotation({ reducer: (a, b) => a.concat(b), default: () => [] }) });
  const builder = new StateGraph(State);
  for (const name of ['first', 'left', 'right', 'last']) builder.addNode(name, () => ({ log: [name] }));
  builder.addEdge(START, 'first').addEdge('first', 'left').addEdge('first', 'right');
  const graph = instrumentLangGraph(builder.addEdge(['left', 'right'], 'last').addEdge('last', END).compile());
  await Promise.all([graph.invoke({ log: ['a'] }), graph.invoke({ log: ['b'] })]);

  const spans = await tracing.exported();
  expect(await cliJson(['verify'], lineOf(spans))).toMatchObject({
    status: 0,
    checks: { state_links: counts(4, 0, 2) },
  });
  const gapped = spans.filter(({ name }) => !/left|right/.test(name));
  expect((await cliJson(['verify'], lineOf(gapped))).checks.state_links).toMatchObject(counts(0, 2, 2));
});

test('a changed commit fails even behind an unchanged copy', async () => {
  const input = lineOf(await commits({ captureContent: true }, commitAll([{ payee: 'alice' }])));
  const edits = [
    ['state_patches', input.replace('alice', 'mallory')],
    ['state_links', input.replace(sha256('{"payee":"alice"}'), sha256('other'))],
  ];
  for (const [check, edited] of edits) {
    expect(await cliJson(['verify'], input + edited + edited)).toMatchObject({
      status: 1,
      mismatches: [{ check, where: '<stdin>:2' }],
    });
  }
});

test('copies of a commit with and without its patch verify alike in either order', async () => {
  const whole = lineOf(await commits({ captureContent: true }, commitAll([{ n: 1 }])));
  const bare = whole.replace('spanledger.state.patch', 'removed');
  for (const input of [whole + bare, bare + whole]) {
    expect(await cliJson(['verify'], input)).toMatchObject({ status: 0, checks: { state_patches: counts(1, 0, 0) } });
  }
});

test("an agent's internal and ephemeral states chain apart", async () => {
  const tracing = startTracing();
  const recorder = createRecorder({ framework: 'test' });
  await recorder.agent({ name: 'clerk' }, () => {
    for (const step of [1, 2]) {
      for (const type of ['internal', 'ephemeral']) {
        const state = { type, before_hash: sha256(type + step), after_hash: sha256(type + (step + 1)) };
        recorder.emit('agent.state.change', { state });
      }
    }
  });
  const result = await cliJson(['verify'], lineOf(await tracing.exported()));
  expect(result).toMatchObject({ status: 0, checks: { state_links: counts(2, 0, 2) } });
});
