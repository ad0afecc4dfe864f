import { setImmediate as nextTurn } from 'node:timers/promises';
import { context, propagation, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { NodeSDK, tracing } from '@opentelemetry/sdk-node';
import fc from 'fast-check';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { AgentEventProcessor, createRecorder, sdkOptions } from '../../../src/index.js';
import { samplerFromEnv } from '../../../src/tracer/processor/env-sampler.js';
import { pathsOf } from '../../support/tracing.js';

afterEach(() => vi.unstubAllEnvs());

function startSdk(env, optionsFor = sdkOptions) {
  const all = { OTEL_METRICS_EXPORTER: 'none', OTEL_LOGS_EXPORTER: 'none', ...env };
  for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
  const [costs, problems] = [[], []];
  const exporter = new tracing.InMemorySpanExporter();
  const processor = new AgentEventProcessor({ orgId: 'acme', exporter, onError: (error) => problems.push(error) });
  processor.on('cost.record', ({ payload }) => costs.push(payload.cost.api_cost_usd));
  const sdk = new NodeSDK({ autoDetectResources: false, ...optionsFor(processor) });
  sdk.start();
  onTestFinished(async () => {
    await sdk.shutdown();
    for (const api of [trace, context, propagation]) api.disable();
  });
  return { costs, problems, exported: () => processor.flush().then(() => exporter.getFinishedSpans()) };
}

const plain = (processor) => ({ spanProcessors: [processor] });
const tracer = () => trace.getTracer('library');
// At $2.50 and $10 a million.
const USD = 0.0035;

/** Like libraries that say what a span is only after starting it, and flatten the prompt before the usage. */
function otherLibraryCall(turns = 0) {
  const span = tracer().startSpan('completion');
  span.setAttributes({ 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'gpt-4o' });
  for (let turn = 0; turn < turns; turn++)
    span.setAttributes({ [`gen_ai.prompt.${turn}.role`]: 'user', [`gen_ai.prompt.${turn}.content`]: 'text' });
  span.setAttributes({ 'gen_ai.usage.input_tokens': 1000, 'gen_ai.usage.output_tokens': 100 }).end();
}

function request(flags, work) {
  const traceparent = `00-${crypto.randomUUID().replaceAll('-', '')}-${'b'.repeat(16)}-${flags}`;
  context.with(propagation.extract(ROOT_CONTEXT, { traceparent }), () =>
    tracer().startActiveSpan('POST /', (span) => {
      work();
      span.end();
    }),
  );
}

test("OTEL_TRACES_SAMPLER thins out ordinary spans, and none of another library's calls", async () => {
  const sdk = startSdk({ OTEL_TRACES_SAMPLER: 'parentbased_traceidratio', OTEL_TRACES_SAMPLER_ARG: '0.1' });
  for (let index = 0; index < 200; index++) {
    otherLibraryCall();
    tracer().startSpan('query').end();
  }
  await nextTurn();
  expect(sdk.costs).toEqual(Array(200).fill(USD));
  const queries = (await sdk.exported()).filter(({ name }) => name === 'query');
  expect(queries.length).toBeGreaterThan(0);
  expect(queries.length).toBeLessThan(60);
  expect(sdk.problems).toEqual([]);
});

test("a caller's unsampled traceparent drops the request's span and not its call", async () => {
  const sdk = startSdk({});
  for (let index = 0; index < 40; index++) request(index % 2 ? '00' : '01', otherLibraryCall);
  expect((await sdk.exported()).filter(({ name }) => name === 'POST /')).toHaveLength(20);
  expect(sdk.costs).toEqual(Array(40).fill(USD));
});

test.each([{}, { OTEL_ATTRIBUTE_COUNT_LIMIT: '32' }, { OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: '4' }])(
  'a call with a 63-turn flattened prompt is priced under %j',
  async (env) => {
    const sdk = startSdk(env);
    otherLibraryCall(63);
    await sdk.exported();
    expect(sdk.costs).toEqual([USD]);
  },
);

test('a given sampler outranks the environment, and spans nest under agents', async () => {
  const sampler = new tracing.AlwaysOffSampler();
  const sdk = startSdk({ OTEL_TRACES_SAMPLER: 'always_on' }, (processor) => sdkOptions(processor, { sampler }));
  tracer().startSpan('health check').end();
  await createRecorder({ framework: 'loop' }).agent({ name: 'a' }, async () => {
    await nextTurn();
    tracer().startSpan('query').end();
  });
  expect(pathsOf(await sdk.exported())).toEqual(['invoke_agent a', 'invoke_agent a > query']);
});

test.each([
  [{ OTEL_TRACES_SAMPLER: 'parentbased_traceidratio', OTEL_TRACES_SAMPLER_ARG: '0.99' }, 'sampler'],
  [{ OTEL_ATTRIBUTE_COUNT_LIMIT: '32' }, 'attribute limits'],
  [{ OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT: '16' }, 'attribute limits'],
])('without sdkOptions, %j is reported at start', async (env, cause) => {
  const { problems } = startSdk(env, plain);
  await nextTurn();
  expect(problems).toMatchObject([{ kind: 'calls_at_risk', message: expect.stringContaining(cause) }]);
});

test("the SDK's default sampler is reported once another library shows itself", async () => {
  const { problems } = startSdk({}, plain);
  await nextTurn();
  expect(problems).toEqual([]);
  otherLibraryCall();
  otherLibraryCall();
  expect(problems).toMatchObject([{ kind: 'calls_at_risk', message: expect.stringContaining('traceparent') }]);
});

test("the environment's ratio chooses the same traces as the SDK's sampler", () => {
  const traceIds = fc.stringMatching(/^[0-9a-f]{31}[1-9a-f]$/);
  vi.stubEnv('OTEL_TRACES_SAMPLER', 'traceidratio');
  const property = fc.property(traceIds, fc.integer({ min: 0, max: 100 }), (traceId, percent) => {
    vi.stubEnv('OTEL_TRACES_SAMPLER_ARG', String(percent / 100));
    expect(samplerFromEnv(expect.unreachable).shouldSample(ROOT_CONTEXT, traceId)).toEqual(
      new tracing.TraceIdRatioBasedSampler(percent / 100).shouldSample(ROOT_CONTEXT, traceId),
    );
  });
  fc.assert(property, { seed: 1 });
});

test.each([{ OTEL_TRACES_SAMPLER: 'xray' }, { OTEL_TRACES_SAMPLER: 'traceidratio', OTEL_TRACES_SAMPLER_ARG: '10%' }])(
  '%j is reported, and every span is kept',
  async (env) => {
    const sdk = startSdk(env);
    tracer().startSpan('query').end();
    expect(await sdk.exported()).toHaveLength(1);
    expect(sdk.problems).toMatchObject([{ kind: 'invalid_option', message: expect.stringContaining('OTEL_TRACES') }]);
  },
);

test('bad arguments throw at setup', () => {
  const processor = new AgentEventProcessor({ orgId: 'acme', exporter: false });
  onTestFinished(() => processor.shutdown());
  expect(() => sdkOptions({ sampler: undefined })).toThrow('takes an AgentEventProcessor');
  expect(() => sdkOptions(processor, { sampler: 0.1 })).toThrow('sampler must be');
});
