import { setTimeout as sleep } from 'node:timers/promises';
import { AIMessage } from '@langchain/core/messages';
import {
  Annotation,
  Command,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { expect, test, vi } from 'vitest';
import { graph as swarm, input as trip } from '../../../examples/langgraph/graph.mjs';
import { scriptedModel } from '../../../examples/langgraph/scripted-model.mjs';
import { instrumentLangGraph, langGraphRunner } from '../../../src/adapters/langgraph/index.js';
import { ManagedAgentGraph } from '../../../src/evals/index.js';
import { withOrg } from '../../../src/index.js';
import { startTracing, textOf } from '../../support/tracing.js';
import { ask, line, supervised, supportAgent, toolOf } from './graphs.js';

const QUESTION = 'Where is order 7?';
const pairsOf = ({ evalRequests }) => evalRequests.map(({ nodeKey, input, output }) => [nodeKey, input, output]);
const reply = (text) => ({ messages: [new AIMessage(text)] });

test.each([
  ['plain', (graph) => graph],
  ['instrumented', instrumentLangGraph],
])('a tool loop gives one request, and the %s agent is traced once', async (_, wrap) => {
  const tracing = startTracing();
  const handleLLMEnd = vi.fn();
  const callbacks = [{ name: 'own', awaitHandlers: true, handleLLMEnd }];
  const result = await langGraphRunner(wrap(supportAgent())).run(ask(), { callbacks });
  expect(result).toMatchObject({ output: 'On its way.', status: 'succeeded' });
  expect(result.raw.messages).toHaveLength(4);
  expect(pairsOf(result)).toEqual([['model_request', QUESTION, 'On its way.']]);
  const spans = await tracing.exported();
  expect(spans.findLast((span) => span.name === 'step model_request').spanContext()).toMatchObject({
    spanId: result.evalRequests[0].spanId,
  });
  expect(tracing.ofType('cost.record')).toHaveLength(2);
  expect(handleLLMEnd).toHaveBeenCalledTimes(2);
  expect(textOf(spans)).not.toContain(QUESTION);
});

test("a supervisor's invented messages are neither an answer nor an input", async () => {
  startTracing();
  expect(pairsOf(await langGraphRunner(supervised()).run(ask()))).toEqual([
    ['supervisor', QUESTION, ''],
    ['worker', QUESTION, 'It left on Monday.'],
    ['supervisor', 'It left on Monday.', 'It is on its way.'],
  ]);
});

test('in a swarm, what one agent says as it hands off is the input of the next', async () => {
  startTracing();
  const note = expect.stringContaining('Please rebook');
  expect(pairsOf(await langGraphRunner(swarm).run(trip))).toEqual([
    ['front_desk', trip.messages[0].content, note],
    ['rebooking', note, expect.stringContaining('seat 14C')],
  ]);
});

test('a node that is an agent is judged on that agent, and one that rewrites its answer on its step', async () => {
  const tracing = startTracing();
  const judges = [{ key: 'any', evaluate: async () => ({ score: 1 }) }];
  const edit = (state) =>
    supportAgent()
      .invoke(state)
      .then(() => reply('Edited.'));
  const desk = line({ desk: supportAgent().graph, edit });
  for (const [graph, input, nodes] of [
    [swarm, trip, { front_desk: judges, rebooking: judges }],
    [desk, ask(), { desk: judges, edit: judges }],
  ]) {
    await (await new ManagedAgentGraph(langGraphRunner(graph), { judges: nodes }).run(input)).evaluations;
  }
  const names = new Map((await tracing.exported()).map((span) => [span.spanContext().spanId, span.name]));
  expect(
    tracing.ofType('evaluation.result').map((event) => [event.agent_name, names.get(event.parent_span_id)]),
  ).toEqual([
    ['front_desk', 'invoke_agent front_desk'],
    ['rebooking', 'invoke_agent rebooking'],
    ['support', 'invoke_agent support'],
    ['line', 'step edit'],
  ]);
});

test('a response whose only call turns out to be a handoff gives a request', async () => {
  startTracing();
  const model = scriptedModel(() => ({ text: 'One for billing.', calls: [['escalate']] }));
  const escalate = toolOf('escalate', () => new Command({ goto: 'billing' }));
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('triage', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode('tools', new ToolNode([escalate]), { ends: ['billing'] })
    .addNode('billing', () => reply('Refunded.'))
    .addEdge(START, 'triage')
    .addEdge('triage', 'tools');
  expect(pairsOf(await langGraphRunner(graph.compile()).run(ask()))).toEqual([
    ['triage', QUESTION, 'One for billing.'],
    ['billing', 'One for billing.', 'Refunded.'],
  ]);
});

test('a paused node gives no request until it is resumed', async () => {
  startTracing();
  const runner = langGraphRunner(
    line({ approve: () => reply(interrupt('Sure?')) }, { checkpointer: new MemorySaver() }),
  );
  const thread = { configurable: { thread_id: '1' } };
  const context = { isJudged: () => true };
  expect(await runner.run(ask(), thread, context)).toMatchObject({ status: 'paused', output: '', evalRequests: [] });
  expect(pairsOf(await runner.run(new Command({ resume: 'Yes.' }), thread, context))).toEqual([
    ['approve', QUESTION, 'Yes.'],
    ['line', QUESTION, 'Yes.'],
  ]);
});

test('a state without messages is judged by its fields', async () => {
  startTracing();
  const state = Annotation.Root({ topic: Annotation(), draft: Annotation() });
  const result = await langGraphRunner(line({ write: () => ({ draft: 'Tides turn.' }) }, { state })).run({
    topic: 'sea',
  });
  expect(pairsOf(result)).toEqual([['write', '{"topic":"sea"}', 'Tides turn.']]);
  expect(result.output).toBe('Tides turn.');
});

test('nested nodes are named by their path, and only judged nodes give requests', async () => {
  startTracing();
  const runner = langGraphRunner(supervised());
  expect(runner.nodeKeys().sort().join(' ')).toBe(
    'supervisor supervisor/agent supervisor/tools team worker worker/agent worker/tools',
  );
  const result = await runner.run(ask(), undefined, { isJudged: (key) => key === 'worker/agent' });
  expect(pairsOf(result)).toEqual([['worker/agent', QUESTION, 'It left on Monday.']]);
});

test("a failed run rejects with the graph's own error", async () => {
  startTracing();
  const error = new Error('no');
  await expect(langGraphRunner(line({ a: () => Promise.reject(error) })).run(ask())).rejects.toBe(error);
});

test('fifty concurrent runs are each judged once, on their own span and tenant', async () => {
  const tracing = startTracing({ multiTenant: true });
  const echo = ({ messages: [{ text }] }) => sleep((Number(text) * 7) % 23, reply(text));
  const judge = { key: 'same', evaluate: async ({ input, output }) => ({ score: input === output ? 1 : 0 }) };
  const managed = new ManagedAgentGraph(langGraphRunner(instrumentLangGraph(line({ echo }))), {
    judges: { echo: [judge] },
  });
  const runs = await Promise.all(
    Array.from({ length: 50 }, (_, index) => withOrg(`org-${index}`, () => managed.run(ask(`${index}`)))),
  );
  for (const [index, run] of runs.entries()) {
    expect(pairsOf(run)).toEqual([['echo', `${index}`, `${index}`]]);
    expect(await run.evaluations).toMatchObject([{ score: 1 }]);
    expect(tracing.ofType('evaluation.result').filter((event) => event.org_id === `org-${index}`)).toMatchObject([
      { parent_span_id: run.evalRequests[0].spanId },
    ]);
  }
});
