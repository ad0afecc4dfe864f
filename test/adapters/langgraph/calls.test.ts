import { InMemoryCache } from '@langchain/core/caches';
import { Document } from '@langchain/core/documents';
import { AIMessage, HumanMessage } from '@langchain/core/messages';
import { StringOutputParser } from '@langchain/core/output_parsers';
import { ChatPromptTemplate } from '@langchain/core/prompts';
import { FakeRetriever } from '@langchain/core/utils/testing';
import { MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { trace } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { scriptedModel, tokens } from '../../../examples/langgraph/scripted-model.mjs';
import { instrumentLangGraph, LangGraphHandler } from '../../../src/adapters/langgraph/index.js';
import { withOrg } from '../../../src/index.js';
import { pathsOf, startTracing, textOf } from '../../support/tracing.js';
import { ask, drain, line, says, supervised, supportAgent } from './graphs.js';

const traced = () => ({ callbacks: [new LangGraphHandler()] });
const inSpan = (name, work = () => 'done') =>
  trace.getTracer('app').startActiveSpan(name, (span) => Promise.resolve(work()).finally(() => span.end()));
const costsOf = (tracing) => tracing.ofType('cost.record').map(({ payload }) => payload.cost);

test("the application's spans nest in tools and nodes, and calls nest in them", async () => {
  const tracing = startTracing();
  const plan = () => inSpan('planning', () => says('hi').invoke('hi')).then(() => ({}));
  const graph = instrumentLangGraph(line({ plan, desk: supportAgent(() => inSpan('database')).graph }));
  await inSpan('outer', () => graph.invoke(ask()));
  const paths = pathsOf(await tracing.exported());
  expect(paths).toContain('outer > invoke_agent line > step plan > planning > chat gpt-4o');
  expect(paths).toContain(
    'outer > invoke_agent line > step desk > invoke_agent support > step tools > execute_tool lookup > database',
  );
  expect(paths).toHaveLength(15);
});

test('a graph that a tool invokes with its config is traced once, however many handlers hear of it', async () => {
  const tracing = startTracing();
  const inner = instrumentLangGraph(
    line({
      reply: () =>
        says('hi')
          .invoke('hi')
          .then(() => ({})),
    }),
  );
  const outer = instrumentLangGraph(supportAgent((_, config) => inner.invoke(ask(), config).then(() => 'ok')));
  expect(instrumentLangGraph(outer)).toBe(outer);
  await outer.invoke(ask(), traced());
  expect(costsOf(tracing)).toHaveLength(3);
  expect(await tracing.exported()).toHaveLength(11);
  expect(tracing.ofType('tool.call').map(({ payload }) => payload.tool.integration)).toEqual(['agent']);
});

test('a graph run for another tenant inside a node is billed to that tenant', async () => {
  const tracing = startTracing({ multiTenant: true });
  const graph = line({ a: () => withOrg('inner', () => supportAgent().invoke(ask())) });
  await withOrg('outer', () => instrumentLangGraph(graph).invoke(ask()));
  expect(tracing.ofType('cost.record').map((event) => event.org_id)).toEqual(['inner', 'inner']);
});

test.each(['invoke', 'stream'])('a plain chain through %s has spans for its run, retriever and model', async (way) => {
  const tracing = startTracing({ captureContent: true });
  const chain = new FakeRetriever({ output: [new Document({ pageContent: 'Orders ship in a day.' })] })
    .pipe(([document]) => ({ context: document.pageContent }))
    .pipe(ChatPromptTemplate.fromTemplate('{context}'))
    .pipe(says('Tomorrow.'))
    .pipe(new StringOutputParser())
    .withConfig({ runName: 'rag' });
  await drain(instrumentLangGraph(chain)[way]('When?'));
  expect(pathsOf(await tracing.exported())).toEqual([
    'invoke_agent rag',
    'invoke_agent rag > chat gpt-4o',
    'invoke_agent rag > execute_tool FakeRetriever',
  ]);
  expect(tracing.ofType('tool.call')[0].payload).toMatchObject({
    input: { tool_type: 'retriever', arguments: { query: 'When?' } },
    output: { result: [{ pageContent: 'Orders ship in a day.' }] },
  });
  expect(tracing.events.slice(-2).map(({ payload }) => payload.content.message)).toEqual(['When?', 'Tomorrow.']);
});

test('a model can be instrumented on its own', async () => {
  const tracing = startTracing();
  await instrumentLangGraph(says('hi')).invoke('hi');
  expect(costsOf(tracing)).toHaveLength(1);
});

test('cached input is counted whole and priced at its own rate', async () => {
  const tracing = startTracing({ prices: { 'gpt-4o': { input: 2, output: 10, cachedInput: 1 } } });
  await says('hi', tokens(12_000, 0, 11_500)).invoke('hi', traced());
  expect(costsOf(tracing)).toMatchObject([{ prompt_tokens: 12_000, api_cost_usd: expect.closeTo(0.0125, 9) }]);
});

test("a call without usage, or answered from LangChain's cache, has no cost record", async () => {
  const tracing = startTracing();
  await says('hi', null).invoke('hi', traced());
  await drain(says('hi', null).stream('hi', traced()));
  const cached = scriptedModel(() => ({ text: 'hi' }), { cache: new InMemoryCache() });
  await cached.invoke('hi', traced());
  await cached.invoke('hi', traced());
  expect(tracing.ofType('model.invoke')).toHaveLength(4);
  expect(costsOf(tracing).map((cost) => cost.tokens)).toEqual([110]);
});

test.each([
  ['eu.anthropic.claude-sonnet-4-20250514-v1:0', expect.any(Number)],
  ['arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc', 'unavailable'],
])('usage_metadata wins over llmOutput, and repeated callbacks count once (%s)', (model, dollars) => {
  const tracing = startTracing();
  const handler = new LangGraphHandler();
  const metadata = { ls_provider: 'amazon_bedrock', ls_model_name: model };
  const message = new AIMessage({ content: 'hi', usage_metadata: { input_tokens: 100, output_tokens: 20 } });
  const result = { generations: [[{ message }]], llmOutput: { tokenUsage: { promptTokens: 0, completionTokens: 1 } } };
  for (const _ of [1, 2]) handler.handleChatModelStart({}, [[]], 'run', undefined, {}, [], metadata);
  for (const runId of ['run', 'run', 'unknown']) handler.handleLLMEnd(result, runId);
  expect(costsOf(tracing)).toEqual([{ tokens: 120, prompt_tokens: 100, completion_tokens: 20, api_cost_usd: dollars }]);
  expect(tracing.ofType('model.invoke')[0].payload.model.provider).toBe('aws_bedrock');
});

test('a tool that throws fails alone', async () => {
  const tracing = startTracing();
  await instrumentLangGraph(supportAgent(() => Promise.reject(new RangeError('no')))).invoke(ask());
  expect(tracing.ofType('tool.call')[0].payload.error).toBe('RangeError');
  expect(tracing.ofType('agent.output')[0].payload.content.metadata.run_status).toBe('succeeded');
});

test('keys and headers in model settings and run metadata are not recorded', async () => {
  const tracing = startTracing({ captureContent: true });
  const model = scriptedModel(() => ({ text: 'hi' }), {
    apiKey: 'sk-secret',
    temperature: 0.5,
    modelKwargs: { api_key: 'sk-secret' },
    configuration: { defaultHeaders: { Authorization: 'Bearer sk-secret' } },
  });
  const config = { metadata: { Authorization: 'sk-secret' }, configurable: { key: 'sk-secret' } };
  await instrumentLangGraph(supportAgent(undefined, { model })).invoke(ask(), config);
  expect(textOf(await tracing.exported())).not.toContain('sk-secret');
  expect(tracing.ofType('model.invoke')[0].payload.model.parameters).toEqual({
    framework: 'langgraph',
    temperature: 0.5,
  });
});

test('with content off, neither state nor handoff context is recorded', async () => {
  const tracing = startTracing();
  await instrumentLangGraph(supervised()).invoke(ask('zq-private'));
  expect(tracing.ofType('agent.handoff')).toHaveLength(1);
  expect(textOf([...(await tracing.exported()), ...tracing.originals()])).not.toContain('zq-private');
});

test('an image is recorded by its size and hash wherever it appears', async () => {
  const tracing = startTracing({ captureContent: true });
  const data = Buffer.alloc(300_000, 7).toString('base64');
  const content = [
    { type: 'image_url', image_url: { url: `data:image/png;base64,${data}` } },
    { type: 'image', source_type: 'base64', mime_type: 'image/png', data },
  ];
  const graph = line({ attach: () => ({ messages: [new HumanMessage({ content })] }), desk: supportAgent().graph });
  await instrumentLangGraph(graph).invoke(ask());
  const text = textOf(await tracing.exported());
  expect(text).toContain('300000');
  expect(text.includes(data.slice(0, 64))).toBe(false);
});

test('the copy keeps a checkpointer that was assigned later, and an uncompiled graph is refused', () => {
  const agent = supportAgent();
  agent.checkpointer = new MemorySaver();
  expect(instrumentLangGraph(agent).checkpointer).toBe(agent.checkpointer);
  expect(() => instrumentLangGraph(new StateGraph(MessagesAnnotation))).toThrow('call compile() first');
});
