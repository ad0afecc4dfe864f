import { context, propagation, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { resourceFromAttributes } from '@opentelemetry/resources';
import {
  AlwaysOffSampler,
  InMemorySpanExporter,
  NodeTracerProvider,
  ParentBasedSampler,
  TraceIdRatioBasedSampler,
} from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test } from 'vitest';
import { AgentEventProcessor, createRecorder, keepAgentRuns, withLabels, withOrg } from '../../../src/index.js';
import { pathsOf, startTracing } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
// At $2.50 and $10 a million.
const CALL = { model: 'gpt-4o', usage: { inputTokens: 1000, outputTokens: 100 } };
const USD = 0.0035;
const span = (name, attributes = {}) => trace.getTracer('app').startSpan(name, { attributes }).end();
const billed = (events) =>
  events
    .filter((event) => event.event_type === 'cost.record')
    .map((event) => [event.org_id, event.agent_name, event.payload.cost.api_cost_usd]);

test.each([
  ['a tenth', new ParentBasedSampler({ root: new TraceIdRatioBasedSampler(0.1) }), 100],
  ['nothing', new AlwaysOffSampler(), 0],
])('200 calls are billed with their runs under a sampler that keeps %s', async (_share, sampler, mostSampled) => {
  const tracing = startTracing({}, { sampler });
  for (let index = 0; index < 200; index++)
    await withOrg('t', () => recorder.agent({ name: 'a' }, () => recorder.modelCall(CALL)));
  expect(billed(tracing.events)).toEqual(Array(200).fill(['t', 'a', USD]));
  expect(pathsOf(await tracing.exported()).filter((path) => path === 'invoke_agent a > chat gpt-4o')).toHaveLength(200);
  // The host's other processors export only what it sampled.
  expect(tracing.originals().length).toBeLessThanOrEqual(mostSampled);
});

test('the sampler still decides on ordinary spans', async () => {
  const tracing = startTracing({}, { sampler: new AlwaysOffSampler() });
  await recorder.agent({ name: 'a' }, () => span('query'));
  span('health check');
  expect(pathsOf(await tracing.exported())).toEqual(['invoke_agent a']);
});

test('each provider keeps its own calls and resource, for each of its processors', async () => {
  const make = (orgId) => {
    const exporter = new InMemorySpanExporter();
    const processor = new AgentEventProcessor({ orgId, exporter });
    onTestFinished(() => processor.shutdown());
    const models = async () => {
      await processor.flush();
      return exporter.getFinishedSpans().flatMap(({ attributes }) => attributes['gen_ai.request.model'] ?? []);
    };
    return { processor, models, exporter };
  };
  const global = startTracing({}, { sampler: new AlwaysOffSampler() });
  const [first, second, other] = ['x', 'x', 'y'].map(make);
  for (const [model, owners] of Object.entries({ one: [first, second], two: [other] })) {
    const spanProcessors = owners.map(({ processor }) => processor);
    const resource = resourceFromAttributes({ 'service.name': model });
    const tracerProvider = new NodeTracerProvider({ sampler: new AlwaysOffSampler(), spanProcessors, resource });
    createRecorder({ framework: 'loop', tracerProvider }).modelCall({ ...CALL, model });
  }
  expect(await Promise.all([first, second, other].map(({ models }) => models()))).toEqual([['one'], ['one'], ['two']]);
  expect(other.exporter.getFinishedSpans()[0].resource.attributes['service.name']).toBe('two');
  expect(global.events).toEqual([]);
});

test.each([
  { attributeCountLimit: 0 },
  { attributeCountLimit: 4 },
  { attributeValueLengthLimit: 2 },
  { attributeValueLengthLimit: 64 },
])('a call keeps its run, tenant, labels, price and content under %j', async (spanLimits) => {
  const tracing = startTracing({ captureContent: true }, { spanLimits });
  const input = 'long '.repeat(100);
  await withOrg('tenant', () =>
    withLabels({ user: 'someone' }, () =>
      recorder.agent({ name: 'agent' }, () => recorder.modelCall({ ...CALL, input })),
    ),
  );
  expect(billed(tracing.events)).toEqual([['tenant', 'agent', USD]]);
  const [call, run] = await tracing.exported();
  expect(call.attributes).toMatchObject({
    'user.id': 'someone',
    'gen_ai.input.messages': expect.stringContaining(input),
  });
  expect(run.attributes['spanledger.kind']).toBe('run');
  const { attributeCountLimit = 128, attributeValueLengthLimit = Infinity } = spanLimits;
  const values = Object.values(tracing.originals()[0].attributes);
  expect(values.length).toBeLessThanOrEqual(attributeCountLimit);
  expect(values.filter((value) => value.length > attributeValueLengthLimit)).toEqual([]);
});

test("a run under a caller's unsampled header starts its own trace, and a lone call is kept too", async () => {
  const tracing = startTracing({}, { sampler: undefined });
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-00`;
  await context.with(propagation.extract(ROOT_CONTEXT, { traceparent }), async () => {
    await recorder.agent({ name: 'a' }, () => recorder.modelCall(CALL));
    recorder.modelCall(CALL);
  });
  const [call, run] = await tracing.exported();
  expect(run.links.map((link) => link.context.traceId)).toEqual(['a'.repeat(32)]);
  expect(run.parentSpanContext).toBeUndefined();
  expect(call.parentSpanContext.spanId).toBe(run.spanContext().spanId);
  expect(billed(tracing.events)).toHaveLength(2);
});

test('keepAgentRuns samples agent spans and their descendants, and nothing else', async () => {
  const tracing = startTracing({}, { sampler: keepAgentRuns(new AlwaysOffSampler()) });
  span('health check');
  span('theirs', { 'gen_ai.operation.name': 'chat' });
  await recorder.agent({ name: 'a' }, () => span('database'));
  expect(tracing.originals().map(({ name }) => name)).toEqual(['theirs', 'database', 'invoke_agent a']);
});

test('a tracer that wraps the SDK and drops a run is reported', () => {
  const { provider, processor } = startTracing({}, { sampler: new AlwaysOffSampler() });
  const tracerProvider = { getTracer: () => ({ startSpan: (...args) => provider.getTracer('x').startSpan(...args) }) };
  createRecorder({ framework: 'loop', tracerProvider }).modelCall(CALL);
  expect(processor.stats().problems.run_not_sampled).toBe(1);
});
