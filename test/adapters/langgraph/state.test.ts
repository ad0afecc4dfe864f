import { createHash } from 'node:crypto';
import { AIMessage, HumanMessage } from '@langchain/core/messages';
import { Annotation, Command, entrypoint, Send, START, StateGraph, task } from '@langchain/langgraph';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { ChannelHasher } from '../../../src/adapters/langgraph/channel-hasher.js';
import { instrumentLangGraph } from '../../../src/adapters/langgraph/index.js';
import { pathsOf, startTracing } from '../../support/tracing.js';
import { ask, drain, line, routesOf, supervised, supportAgent } from './graphs.js';

const hashOf = (json) => `sha256:${createHash('sha256').update(canonicalize(json)).digest('hex')}`;
const changesOf = (tracing) =>
  tracing.ofType('agent.state.change').map(({ payload: { state } }) => [state.before_hash, state.after_hash]);
const chainOf = (...states) => states.slice(1).map((state, index) => [hashOf(states[index]), hashOf(state)]);
const Totals = Annotation.Root({
  total: Annotation({ reducer: (a, b) => a + b, default: () => 0 }),
  note: Annotation(),
});

const user = { role: 'user', content: 'Where is order 7?' };
const call = {
  role: 'assistant',
  content: '',
  name: 'support',
  tool_calls: [{ id: 'call_1_0', name: 'lookup', args: {} }],
};
const result = { role: 'tool', content: 'in transit', name: 'lookup', tool_call_id: 'call_1_0' };
const answer = { role: 'assistant', content: 'On its way.', name: 'support' };

const ways = {
  invoke: (graph, input) => graph.invoke(input),
  'stream of updates': (graph, input) => drain(graph.stream(input)),
  'stream of messages': (graph, input) => drain(graph.stream(input, { streamMode: 'messages' })),
  'streamEvents v2': (graph, input) => drain(graph.streamEvents(input, { version: 'v2' })),
  'streamEvents v3': (graph, input) => drain(graph.streamEvents(input, { version: 'v3' })),
};

test.each(Object.keys(ways))('%s gives the documented hashes and the same events', async (way) => {
  const tracing = startTracing({ captureContent: true });
  await ways[way](instrumentLangGraph(supportAgent()), ask());
  await vi.waitFor(() => expect(tracing.processor.stats().openRuns).toBe(0));
  const history = [user, call, result, answer];
  expect(changesOf(tracing)).toEqual(chainOf(...[1, 2, 3, 4].map((count) => ({ messages: history.slice(0, count) }))));
  expect(tracing.events.map((event) => event.event_type).join(' ')).toBe(
    'environment.config model.invoke cost.record agent.state.change tool.call agent.state.change ' +
      'model.invoke cost.record agent.state.change agent.input agent.output',
  );
  expect(tracing.ofType('cost.record').map(({ payload }) => payload.cost.tokens)).toEqual([110, 110]);
  expect(tracing.ofType('model.invoke')[1].payload.model).toMatchObject({
    name: 'gpt-4o',
    version: 'gpt-4o-2024-08-06',
    provider: 'openai',
  });
  expect(tracing.events.at(-1).payload.content.message).toBe(answer.content);
  expect(tracing.problems).toEqual([]);
});

test.each(Object.keys(ways))('%s ends on the keys of the output schema', async (way) => {
  const tracing = startTracing();
  const state = { stateSchema: Totals, output: Annotation.Root({ total: Totals.spec.total }) };
  await ways[way](instrumentLangGraph(line({ a: () => ({ total: 1, note: 'x' }) }, { state })), { total: 1 });
  await vi.waitFor(() => expect(changesOf(tracing)).toEqual(chainOf({ total: 1 }, { total: 2 })));
});

test('a step that changes nothing gives no event, and reducers are applied', async () => {
  const tracing = startTracing();
  const nodes = {
    a: () => ({ total: 2 }),
    idle: () => ({}),
    b: () => new Command({ update: { total: 3, note: 'x' } }),
  };
  await instrumentLangGraph(line(nodes, { state: Totals })).invoke({ total: 1 });
  expect(changesOf(tracing)).toEqual(chainOf({ total: 1 }, { total: 3 }, { total: 6, note: 'x' }));
  expect(tracing.ofType('agent.state.change').map((event) => event.metadata.tag)).toEqual(['a', 'b']);
});

test('a message edited in place changes the hash', async () => {
  const tracing = startTracing();
  const edit = ({ messages }) => {
    messages[0].content = 'edited';
  };
  await instrumentLangGraph(line({ a: () => ({ messages: [new AIMessage('hi')] }), edit })).invoke(ask());
  const hi = { role: 'assistant', content: 'hi' };
  expect(changesOf(tracing)).toEqual(
    chainOf({ messages: [user] }, { messages: [user, hi] }, { messages: [{ ...user, content: 'edited' }, hi] }),
  );
});

test('a fan-out has a span for each Send, one change for the step and no handoff', async () => {
  const tracing = startTracing();
  const graph = new StateGraph(Totals)
    .addNode({ plan: () => ({ total: 1 }), work: (amount) => ({ total: amount }) })
    .addEdge(START, 'plan')
    .addConditionalEdges('plan', () => [10, 20, 30].map((amount) => new Send('work', amount)));
  await instrumentLangGraph(graph.compile()).invoke({});
  expect(changesOf(tracing)).toEqual(chainOf({ total: 0 }, { total: 1 }, { total: 61 }));
  expect((await tracing.exported()).filter((span) => span.name === 'step work')).toHaveLength(3);
  expect(routesOf(tracing)).toEqual([]);
});

test("a node's narrow input schema does not look like a change", async () => {
  const tracing = startTracing();
  const graph = new StateGraph(Totals)
    .addNode('a', () => ({ total: 1 }))
    .addNode('narrow', () => ({}), { input: Annotation.Root({ total: Totals.spec.total }) })
    .addEdge(START, 'a')
    .addEdge('a', 'narrow');
  await instrumentLangGraph(graph.compile()).invoke({ note: 'x' });
  expect(changesOf(tracing)).toEqual(chainOf({ total: 0, note: 'x' }, { total: 1, note: 'x' }));
});

test("changes chain within each graph's own span", async () => {
  const tracing = startTracing();
  await instrumentLangGraph(supervised()).invoke(ask());
  const last = new Map();
  for (const { parent_span_id: parent, payload } of tracing.ofType('agent.state.change')) {
    expect(payload.state.before_hash).toBe(last.get(parent) ?? payload.state.before_hash);
    last.set(parent, payload.state.after_hash);
  }
  expect(last.size).toBe(4);
  expect(changesOf(tracing)).toHaveLength(8);
});

test('a node span holds its update, never the history, and toJSON is not called for it', async () => {
  const tracing = startTracing({ captureContent: true });
  const inner = line({ reply: () => ({ messages: [new AIMessage('hi')] }) }, { name: 'inner' });
  const question = new HumanMessage('Where is order 7?');
  const toJSON = vi.spyOn(question, 'toJSON');
  await instrumentLangGraph(line({ inner })).invoke({ messages: [question] });
  const step = (await tracing.exported()).find((span) => span.name === 'step inner');
  expect(JSON.parse(step.attributes['spanledger.output'])).toEqual({
    messages: [{ role: 'assistant', content: 'hi' }],
  });
  expect(toJSON).not.toHaveBeenCalled();
});

test('a cycle, a BigInt and a throwing getter in the state become placeholders', async () => {
  const tracing = startTracing({ captureContent: true });
  const note = Object.defineProperty({ big: 1n }, 'bad', { enumerable: true, get: () => JSON.parse('{') });
  note.self = note;
  const output = await instrumentLangGraph(line({ a: () => ({ note }) }, { state: Totals })).invoke({});
  expect(output.note).toBe(note);
  const form = { big: '[BigInt 1]', bad: '[Unreadable]', self: '[Circular]' };
  expect(changesOf(tracing)).toEqual(chainOf({ total: 0 }, { total: 0, note: form }));
  expect(tracing.problems).toEqual([]);
});

test('the functional API has steps and no state', async () => {
  const tracing = startTracing();
  const double = task('double', (value) => value * 2);
  const flow = entrypoint({ name: 'flow' }, (value) => double(value));
  expect(await instrumentLangGraph(flow).invoke(2)).toBe(4);
  expect(pathsOf(await tracing.exported()).map((path) => path.split(' > ').at(-1))).toEqual([
    expect.stringMatching(/^invoke_agent/),
    'step double',
    'step flow',
  ]);
  expect(changesOf(tracing)).toEqual([]);
});

test('the incremental hash equals a fresh one after any series of edits', () => {
  const key = fc.constantFrom('a', 'messages', 'z', 'é');
  const edit = fc.tuple(
    key,
    fc.constantFrom('set', 'append', 'append', 'trim', 'delete'),
    // Long values make the hasher keep checkpoints.
    fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom('x'.repeat(5000), 'é'.repeat(9000))),
  );
  const check = (edits) => {
    const hasher = new ChannelHasher();
    let state = {};
    for (const [name, action, value] of edits) {
      const { [name]: old, ...rest } = state;
      const list = Array.isArray(old) ? old : [];
      const next = { set: value, append: [...list, value], trim: list.slice(1) }[action];
      state = JSON.parse(JSON.stringify({ ...rest, [name]: next }));
      expect(hasher.hash(state)).toBe(hashOf(state));
    }
  };
  fc.assert(fc.property(fc.array(edit, { maxLength: 30, size: 'max' }), check), { seed: 4, numRuns: 200 });
});
