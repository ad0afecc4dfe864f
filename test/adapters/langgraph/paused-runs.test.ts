import { Command, interrupt, MemorySaver } from '@langchain/langgraph';
import { expect, test } from 'vitest';
import { instrumentLangGraph, LangGraphHandler } from '../../../src/adapters/langgraph/index.js';
import { rememberPause, takePause } from '../../../src/adapters/langgraph/paused-runs.js';
import { withOrg } from '../../../src/index.js';
import { startTracing } from '../../support/tracing.js';
import { ask, line } from './graphs.js';

const asks = () => ({ messages: [interrupt('Sure?')] });
const build = (nodes, options) => instrumentLangGraph(line(nodes, { checkpointer: new MemorySaver(), ...options }));
const thread = () => ({ configurable: { thread_id: crypto.randomUUID() } });
const resume = () => new Command({ resume: 'yes' });

/** For each run, the indexes of the runs that any of its spans link to. */
async function linksOf(tracing) {
  const spans = await tracing.exported();
  const runs = spans.filter((span) => !span.parentSpanContext).map((span) => span.spanContext());
  return runs.map(({ traceId }) =>
    spans
      .filter((span) => span.spanContext().traceId === traceId)
      .flatMap(({ links }) => links.map(({ context }) => runs.findIndex(({ spanId }) => spanId === context.spanId))),
  );
}

test('each resumed run links once to the run that paused, from a subgraph too', async () => {
  const tracing = startTracing();
  const [graph, config] = [build({ a: asks, b: line({ inner: asks }) }), thread()];
  await graph.invoke(ask(), config);
  await graph.invoke(resume(), { ...config, callbacks: [new LangGraphHandler()] });
  await graph.invoke(resume(), config);
  expect(await linksOf(tracing)).toEqual([[], [0], [1]]);
});

test('so does a run that goes on from a breakpoint with an edited state', async () => {
  const tracing = startTracing();
  const [graph, config] = [build({ a: () => ({}), b: () => ({}) }, { interruptBefore: ['b'] }), thread()];
  await graph.invoke(ask(), config);
  await graph.updateState(config, ask('And order 8?'));
  await graph.invoke(null, config);
  expect((await linksOf(tracing)).at(-1)).toEqual([0]);
});

test("a new question, and another tenant's run, link to nothing", async () => {
  const tracing = startTracing({ multiTenant: true });
  const [graph, config] = [build({ a: asks }), thread()];
  await withOrg('acme', () => graph.invoke(ask(), config));
  await withOrg('acme', () => graph.invoke(ask(), config));
  await withOrg('globex', () => graph.invoke(resume(), config));
  expect(await linksOf(tracing)).toEqual([[], [], []]);
});

test('the oldest pauses are forgotten', () => {
  const run = (id) => ({ run: { orgId: 'acme' }, conversationId: `${id}`, span: { spanContext: () => id } });
  for (let id = 0; id <= 10_000; id++) rememberPause(run(id));
  expect([takePause(run(0)), takePause(run(5001))]).toEqual([undefined, 5001]);
});
