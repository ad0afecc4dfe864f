import { StringOutputParser } from '@langchain/core/output_parsers';
import { RunnableLambda } from '@langchain/core/runnables';
import { FakeListChatModel } from '@langchain/core/utils/testing';
import { expect, test, vi } from 'vitest';
import { instrumentLangGraph, LangGraphHandler, langGraphRunner } from '../../../src/adapters/langgraph/index.js';
import { withOrg } from '../../../src/index.js';
import { pathsOf, startTracing } from '../../support/tracing.js';
import { ask, drain, line, says, statusesOf, supportAgent } from './graphs.js';

const listener = () => ({ name: 'own', awaitHandlers: true, handleLLMEnd: vi.fn() });
const askAlone = (own = listener()) =>
  says('hi')
    .invoke('hi', { callbacks: [own] })
    .then(() => ({}));

const ways = {
  invoke: (graph) => instrumentLangGraph(graph).invoke(ask()),
  stream: (graph) => drain(instrumentLangGraph(graph).stream(ask())),
  streamEvents: (graph) => drain(instrumentLangGraph(graph).streamEvents(ask(), { version: 'v2' })),
  handler: (graph) => graph.invoke(ask(), { callbacks: [new LangGraphHandler()] }),
  runner: (graph) => langGraphRunner(graph).run(ask()),
};

test.each(Object.keys(ways))(
  '%s: a call with its own callbacks is paid for, and later calls stay untraced',
  async (way) => {
    const tracing = startTracing({ multiTenant: true });
    const own = listener();
    const streamed = () => drain(says('hi').stream('hi', { callbacks: [] })).then(() => ({}));
    await withOrg('acme', async () => {
      await ways[way](line({ whole: () => askAlone(own), streamed }));
      await line({ untraced: () => askAlone() }).invoke(ask());
    });
    expect(pathsOf(await tracing.exported()).filter((path) => /chat|untraced/.test(path))).toEqual([
      'invoke_agent line > step streamed > chat gpt-4o',
      'invoke_agent line > step whole > chat gpt-4o',
    ]);
    expect(tracing.ofType('cost.record').map((event) => event.org_id)).toEqual(['acme', 'acme']);
    expect(own.handleLLMEnd).toHaveBeenCalledOnce();
  },
);

test('a call with its own callbacks stays under the tool that makes it', async () => {
  const tracing = startTracing();
  await instrumentLangGraph(supportAgent(() => askAlone().then(() => 'ok'))).invoke(ask());
  expect(pathsOf(await tracing.exported())).toContain(
    'invoke_agent support > step tools > execute_tool lookup > chat gpt-4o',
  );
});

test.each(['invoke', 'stream', 'streamEvents'])('%s: so does one in a plain runnable', async (way) => {
  const tracing = startTracing();
  await ways[way](RunnableLambda.from(() => askAlone()));
  await askAlone();
  expect(pathsOf(await tracing.exported())).toEqual([
    'invoke_agent RunnableLambda',
    'invoke_agent RunnableLambda > chat gpt-4o',
  ]);
});

test.each([
  ['model', () => says('hi')],
  ['chain', () => says('hi').pipe(new StringOutputParser())],
])('an instrumented %s keeps both the callbacks bound to it and ours', async (_, make) => {
  const tracing = startTracing();
  const own = listener();
  await instrumentLangGraph(make().withConfig({ callbacks: [own] })).invoke('hi');
  await instrumentLangGraph(make()).invoke('hi', { callbacks: [own] });
  expect(own.handleLLMEnd).toHaveBeenCalledTimes(2);
  expect(tracing.ofType('cost.record')).toHaveLength(2);
});

const talker = () => new FakeListChatModel({ responses: ['x'.repeat(500)], sleep: 1 });
const chain = () => talker().pipe(new StringOutputParser());

test.each([
  ['a model', () => instrumentLangGraph(talker()).stream('hi'), ['cancelled']],
  ['a chain', () => instrumentLangGraph(chain()).stream('hi'), ['cancelled', 'cancelled']],
  [
    "a chain's events",
    () => instrumentLangGraph(chain()).streamEvents('hi', { version: 'v2' }),
    ['cancelled', 'cancelled'],
  ],
])('leaving the stream of %s early cancels it', async (_, open, statuses) => {
  const tracing = startTracing();
  let chunks = 0;
  for await (const _chunk of await open()) if (++chunks > 5) break;
  await vi.waitFor(() => expect(tracing.processor.stats().openRuns).toBe(0), 5000);
  expect(Object.values(statusesOf(await tracing.exported()))).toEqual(statuses);
});

test("a chain's stream that fails gives the caller the same error, and fails the run", async () => {
  const tracing = startTracing();
  const error = new RangeError('no');
  const failing = RunnableLambda.from(async function* () {
    yield 'half';
    throw error;
  });
  await expect(drain(instrumentLangGraph(failing).stream('hi'))).rejects.toBe(error);
  expect(Object.values(statusesOf(await tracing.exported()))).toEqual(['failed']);
});

test("a chain's stream succeeds when it is read, and is incomplete at shutdown when it is not", async () => {
  const tracing = startTracing();
  await drain(instrumentLangGraph(says('hi').pipe(new StringOutputParser())).stream('hi'));
  await instrumentLangGraph(chain()).stream('hi');
  await tracing.processor.shutdown();
  const statuses = tracing.ofType('agent.output').map(({ payload }) => payload.content.metadata.run_status);
  expect(statuses).toEqual(['succeeded', 'incomplete']);
});
