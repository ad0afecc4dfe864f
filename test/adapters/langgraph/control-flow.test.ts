import { AIMessage } from '@langchain/core/messages';
import { Command, END, interrupt, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { expect, test, vi } from 'vitest';
import { runLangGraphDemo } from '../../../examples/langgraph/graph.mjs';
import { scriptedModel } from '../../../examples/langgraph/scripted-model.mjs';
import { instrumentLangGraph } from '../../../src/adapters/langgraph/index.js';
import { hashContext, withOrg } from '../../../src/index.js';
import { pathsOf, startTracing } from '../../support/tracing.js';
import { ask, drain, line, routesOf, says, statusesOf, supervised, supportAgent, toolOf } from './graphs.js';

const settled = (tracing) => vi.waitFor(() => expect(tracing.processor.stats().openRuns).toBe(0), 10_000);
const errorsOf = (spans) => spans.filter((span) => span.status.code === 2).map((span) => span.name);
const thread = { configurable: { thread_id: 'thread-1' } };

test('a swarm hands off once, without an error, and each agent has its own input and output', async () => {
  const tracing = startTracing({ captureContent: true });
  const answer = await runLangGraphDemo();
  expect(errorsOf(await tracing.exported())).toEqual([]);
  expect(routesOf(tracing)).toEqual(['front_desk > rebooking']);
  const [{ payload, metadata }] = tracing.ofType('agent.handoff');
  expect(payload).toMatchObject({
    handoff_context_hash: hashContext(metadata.context),
    context_privacy_level: 'cleartext',
  });
  expect(metadata.context.messages.map(({ role }) => role).join()).toBe('user,assistant,tool,assistant,tool');
  const said = (type) => tracing.ofType(type).map((event) => [event.agent_name, event.payload.content.message]);
  const note = expect.stringContaining('Please rebook');
  const question = expect.stringContaining('My Lisbon');
  expect(said('agent.input')).toEqual([
    ['front_desk', question],
    ['rebooking', note],
    ['travel_desk', question],
  ]);
  expect(said('agent.output')).toEqual([
    ['front_desk', note],
    ['rebooking', answer],
    ['travel_desk', answer],
  ]);
  expect(new Set(tracing.events.map((event) => `${event.org_id} ${event.conversation_id}`))).toEqual(
    new Set(['northwind-travel trip-K7Q2LM']),
  );
});

test("a supervisor's transfer is a handoff with the same hash whether content is on or off", async () => {
  const tracing = startTracing({ captureContent: (orgId) => orgId === 'open' });
  for (const orgId of ['open', 'closed']) await withOrg(orgId, () => instrumentLangGraph(supervised()).invoke(ask()));
  expect(routesOf(tracing)).toEqual(['supervisor > worker', 'supervisor > worker']);
  const [open, closed] = tracing.ofType('agent.handoff');
  expect(closed.payload).toEqual({ ...open.payload, context_privacy_level: 'hashed' });
  expect(tracing.ofType('tool.call')).toHaveLength(4);
});

test("a node's goto is a handoff, and a tool's is its caller's; edges and END are not", async () => {
  const tracing = startTracing();
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('triage', () => ({
      messages: [new AIMessage({ content: '', tool_calls: [{ id: '1', name: 'up', args: {} }] })],
    }))
    .addNode('tools', new ToolNode([toolOf('up', () => new Command({ goto: 'billing' }))]), { ends: ['billing'] })
    .addNode('billing', () => new Command({ goto: 'refunds' }), { ends: ['refunds'] })
    .addNode('refunds', () => new Command({ goto: END }))
    .addEdge(START, 'triage')
    .addEdge('triage', 'tools');
  await instrumentLangGraph(graph.compile()).invoke(ask());
  expect(routesOf(tracing)).toEqual(['triage > billing', 'billing > refunds']);
});

test('an interrupt in a tool pauses every level, and another graph resumes the conversation', async () => {
  const tracing = startTracing();
  const checkpointer = new MemorySaver();
  const build = () =>
    instrumentLangGraph(line({ desk: supportAgent(() => interrupt('Sure?')).graph }, { checkpointer }));
  await build().invoke(ask(), thread);
  expect(statusesOf(await tracing.exported())).toMatchObject({
    'execute_tool lookup': 'paused',
    'invoke_agent support': 'paused',
    'step desk': 'paused',
    'invoke_agent line': 'paused',
  });
  await build().invoke(new Command({ resume: 'yes' }), thread);
  const spans = await tracing.exported();
  expect(statusesOf(spans)['invoke_agent line']).toBe('succeeded');
  expect(errorsOf(spans)).toEqual([]);
  expect(new Set(tracing.events.map((event) => event.conversation_id))).toEqual(new Set(['thread-1']));
  expect(tracing.ofType('cost.record')).toHaveLength(2);
});

test('a static breakpoint is a pause', async () => {
  const tracing = startTracing();
  const graph = line({ a: () => ({}), b: () => ({}) }, { checkpointer: new MemorySaver(), interruptBefore: ['b'] });
  await instrumentLangGraph(graph).invoke(ask(), thread);
  expect(statusesOf(await tracing.exported())).toEqual({ 'step a': 'succeeded', 'invoke_agent line': 'paused' });
});

test('each attempt of a retried node has a span, and the run succeeds', async () => {
  const tracing = startTracing();
  const flaky = vi
    .fn()
    .mockRejectedValueOnce(new RangeError('no'))
    .mockResolvedValue({ messages: ['ok'] });
  const retryPolicy = { initialInterval: 1, jitter: false, logWarning: false };
  const graph = new StateGraph(MessagesAnnotation).addNode('a', () => flaky(), { retryPolicy }).addEdge(START, 'a');
  await instrumentLangGraph(graph.compile()).invoke(ask());
  const spans = await tracing.exported();
  expect(spans.map((span) => span.attributes['error.type'])).toEqual(['RangeError', undefined, undefined]);
  expect(tracing.ofType('agent.state.change')).toHaveLength(1);
});

test('a dead socket fails the open spans, keeps earlier usage and reaches the caller unchanged', async () => {
  const tracing = startTracing();
  const died = new TypeError('terminated');
  const model = scriptedModel(({ messages }) =>
    messages.length === 1
      ? { calls: [['lookup']] }
      : new Response(new ReadableStream({ pull: (controller) => controller.error(died) })),
  );
  const stream = instrumentLangGraph(supportAgent(undefined, { model })).stream(ask(), { streamMode: 'messages' });
  await expect(drain(stream)).rejects.toBe(died);
  expect(errorsOf(await tracing.exported())).toEqual(['chat gpt-4o', 'step model_request', 'invoke_agent support']);
  expect(tracing.ofType('cost.record')).toHaveLength(1);
});

test('an abort with a reason of its own cancels, and a call that outlives the run is still paid for', async () => {
  const tracing = startTracing({ multiTenant: true });
  const caller = new AbortController();
  let resume = null;
  const gate = new Promise((resolve) => (resume = resolve));
  const slow = async () => {
    setImmediate(() => caller.abort(new Error('The user left')));
    await gate;
    await says('late').invoke('hi', { signal: new AbortController().signal });
  };
  const running = withOrg('globex', () => instrumentLangGraph(line({ slow })).invoke(ask(), { signal: caller.signal }));
  await expect(running).rejects.toThrow();
  await settled(tracing);
  resume();
  await vi.waitFor(() => expect(tracing.ofType('cost.record').map((event) => event.org_id)).toEqual(['globex']));
  const spans = await tracing.exported();
  expect(statusesOf(spans)).toMatchObject({ 'step slow': 'cancelled', 'invoke_agent line': 'cancelled' });
  expect(pathsOf(spans)).toContain('invoke_agent line > step slow > chat gpt-4o');
});

test.each([
  ['stream', (graph) => graph.stream(ask())],
  ['streamEvents', (graph) => graph.streamEvents(ask(), { version: 'v2' })],
])('leaving %s early cancels the run', async (_, open) => {
  const tracing = startTracing();
  let waiting = false;
  const wait = (_state, { signal }) =>
    new Promise((resolve) => {
      waiting = true;
      signal.addEventListener('abort', () => resolve({}));
    });
  for await (const _chunk of await open(instrumentLangGraph(line({ a: () => ({ messages: ['x'] }), wait })))) {
    await vi.waitFor(() => expect(waiting).toBe(true));
    break;
  }
  await settled(tracing);
  expect(statusesOf(await tracing.exported())).toMatchObject({
    'step a': 'succeeded',
    'invoke_agent line': 'cancelled',
  });
});

test('an unread stream runs on, and ends incomplete if shutdown comes first', async () => {
  const tracing = startTracing();
  await instrumentLangGraph(supportAgent()).stream(ask());
  await instrumentLangGraph(supportAgent(() => new Promise(() => {}))).stream(ask());
  await vi.waitFor(() => expect(tracing.ofType('agent.state.change')).toHaveLength(4), 10_000);
  await tracing.processor.shutdown();
  const statuses = tracing.ofType('agent.output').map(({ payload }) => payload.content.metadata.run_status);
  expect(statuses).toEqual(['succeeded', 'incomplete']);
  expect(tracing.ofType('cost.record')).toHaveLength(3);
});

test.each([
  ['stream', (graph) => graph.stream(ask())],
  ['streamEvents', (graph) => graph.streamEvents(ask(), { version: 'v2' })],
])('%s keeps its tenant when another reads it', async (_, open) => {
  const tracing = startTracing({ multiTenant: true });
  const stream = withOrg('owner', () => open(instrumentLangGraph(supportAgent())));
  await withOrg('reader', () => drain(stream));
  expect(new Set(tracing.events.map((event) => event.org_id))).toEqual(new Set(['owner']));
});

test('a chunk reaches the consumer before the next one is made', async () => {
  startTracing({ captureContent: true });
  let seen = null;
  const gate = new Promise((resolve) => (seen = resolve));
  const graph = line({ a: () => ({ messages: ['1'] }), b: () => gate.then(() => ({ messages: ['2'] })) });
  const chunks = [];
  for await (const chunk of await instrumentLangGraph(graph).stream(ask())) seen(chunks.push(chunk));
  expect(chunks).toEqual(await drain(graph.stream(ask())));
});

test('an evicted run that goes on keeps its parent, tenant and usage', async () => {
  const tracing = startTracing({ maxOpenRuns: 1, multiTenant: true });
  let answer = null;
  const model = scriptedModel(() => new Promise((resolve) => (answer = resolve)));
  const graph = instrumentLangGraph(line({ a: () => model.invoke('hi').then(() => ({})), b: () => ({}) }));
  const first = withOrg('first', () => graph.invoke(ask()));
  await vi.waitFor(() => expect(answer).not.toBeNull());
  await withOrg('second', () => instrumentLangGraph(line({ other: () => ({}) })).invoke(ask()));
  answer({ text: 'late' });
  await first;
  expect(tracing.ofType('cost.record').map((event) => event.org_id)).toEqual(['first']);
  expect(tracing.ofType('model.invoke')).toHaveLength(1);
  expect(pathsOf(await tracing.exported())).toContain('invoke_agent line > step b');
  expect(tracing.processor.stats().openRuns).toBe(0);
});
