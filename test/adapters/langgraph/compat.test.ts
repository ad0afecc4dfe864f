import { execFileSync } from 'node:child_process';
import { CallbackManager } from '@langchain/core/callbacks/manager';
import { consumeCallback } from '@langchain/core/callbacks/promises';
import { entrypoint, MessagesAnnotation, Send, START, StateGraph, task } from '@langchain/langgraph';
import { expect, onTestFinished, test, vi } from 'vitest';
import { instrumentLangGraph, LangGraphHandler, langGraphRunner } from '../../../src/adapters/langgraph/index.js';
import { startTracing } from '../../support/tracing.js';
import { ask, drain, line, says, supervised, supportAgent } from './graphs.js';

const kindsOf = (tracing) => [...new Set(tracing.problems.map(({ kind }) => kind))];
const callsAlone = () => line({ a: async () => ({ messages: [await says('hi').invoke('hi', { callbacks: [] })] }) });
const withHandler = (graph) => graph.invoke(ask(), { callbacks: [new LangGraphHandler()] });

/** Stands for a later LangChain, which tells each handler of a chain's start through `announce`. */
function changeChainStart(announce) {
  const original = CallbackManager.prototype.handleChainStart;
  const spy = vi.spyOn(CallbackManager.prototype, 'handleChainStart').mockImplementation(function (...args) {
    const { handlers } = this;
    const relays = handlers.map((handler) => ({
      awaitHandlers: true,
      handleChainStart: (...told) => calls.push([handler, told]),
    }));
    const calls = [];
    this.handlers = relays;
    const started = original.apply(this, args);
    this.handlers = handlers;
    return Promise.all(calls.map(([handler, told]) => announce(handler, told))).then(() => started);
  });
  onTestFinished(() => spy.mockRestore());
}

const skipsChainFlag = (handler, told) =>
  consumeCallback(() => handler.handleChainStart(...told), handler.awaitHandlers);

test('the installed LangChain is as expected', async () => {
  const tracing = startTracing();
  const double = task('double', (number) => number * 2);
  const fanOut = new StateGraph(MessagesAnnotation)
    .addNode('work', () => ({}))
    .addConditionalEdges(START, () => [new Send('work', {}), new Send('work', {})]);
  for (const graph of [
    supervised(),
    supportAgent(),
    callsAlone(),
    fanOut.compile(),
    entrypoint('flow', () => double(2)),
  ]) {
    await withHandler(graph);
    await drain(graph.stream(ask(), { callbacks: [new LangGraphHandler()] }));
    await drain(instrumentLangGraph(graph).streamEvents(ask(), { version: 'v2' }));
  }
  expect(kindsOf(tracing)).toEqual([]);
});

test('the order in which the flags are read does not matter', async () => {
  const tracing = startTracing();
  changeChainStart((handler, told) => {
    const { awaitHandlers, ignoreChain } = handler;
    return ignoreChain || consumeCallback(() => handler.handleChainStart(...told), awaitHandlers);
  });
  await withHandler(callsAlone());
  expect(tracing.ofType('cost.record')).toHaveLength(1);
  expect(kindsOf(tracing)).toEqual([]);
});

test('when the chain flag is never read, only a bare handler loses a cost, and it says so', async () => {
  const tracing = startTracing();
  changeChainStart(skipsChainFlag);
  await instrumentLangGraph(callsAlone()).invoke(ask());
  await langGraphRunner(callsAlone()).run(ask());
  expect(tracing.ofType('cost.record')).toHaveLength(2);
  expect(kindsOf(tracing)).toEqual([]);
  await withHandler(callsAlone());
  expect(kindsOf(tracing)).toEqual(['framework_changed']);
});

test.each([
  ['a graph has another id', (told) => told.with(0, { id: ['other'] })],
  ['a node has no tag', (told) => told.with(4, [])],
  ['a node has no path', (told) => told.with(5, { ...told[5], langgraph_path: undefined })],
  ['the arguments come as declared', (told) => told.with(3, told[6]).with(6, told[7]).with(7, told[3])],
])('it is reported when %s', async (_, alter) => {
  const tracing = startTracing();
  changeChainStart((handler, told) => skipsChainFlag(handler, alter(told)));
  await instrumentLangGraph(callsAlone()).invoke(ask());
  expect(kindsOf(tracing)).toEqual(['framework_changed']);
});

test('misspelt options are refused', async () => {
  const [graph, options] = [instrumentLangGraph(callsAlone()), { traceProvider: {} }];
  expect(() => new LangGraphHandler(options)).toThrow('LangGraphHandler has no option traceProvider');
  expect(() => instrumentLangGraph(graph, options)).toThrow('instrumentLangGraph has no option traceProvider');
  await expect(langGraphRunner(graph).run(ask(), {}, options)).rejects.toThrow('has no option traceProvider');
});

test.each([
  'instrumentLangGraph(graph("traced")).invoke({})',
  'instrumentLangGraph(lambda("traced")).invoke({})',
  'graph("traced").invoke({}, { callbacks: [new LangGraphHandler()] })',
  'lambda("traced").invoke({}, { callbacks: [new LangGraphHandler()] })',
])("as the process's first use of AsyncLocalStorage, %s leaves other graphs untraced", (run) => {
  const program = `
    import { RunnableLambda } from '@langchain/core/runnables';
    import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
    import { trace } from '@opentelemetry/api';
    import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
    import { AgentEventProcessor } from 'spanledger';
    import { instrumentLangGraph, LangGraphHandler } from 'spanledger/langgraph';
    const processor = new AgentEventProcessor({ orgId: 'acme' });
    processor.on('agent.input', (event) => console.log(event.agent_name));
    trace.setGlobalTracerProvider(new NodeTracerProvider({ spanProcessors: [processor] }));
    const lambda = (runName) => RunnableLambda.from(() => ({})).withConfig({ runName });
    const graph = (name) => new StateGraph(MessagesAnnotation).addNode('a', () => ({})).addEdge(START, 'a').compile({ name });
    await ${run};
    await graph('other').invoke({});
    await processor.shutdown();`;
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' })).toBe('traced\n');
});
