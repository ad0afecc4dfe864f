import { AsyncLocalStorage } from 'node:async_hooks';
import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { InMemorySpanExporter, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AgentEventProcessor, createRecorder, OtlpExporter, withOrg } from '../../../src/index.js';
import { withoutRanges } from '../../support/tracing.js';
import { received, receiverForTest } from '../export/helpers.js';

/** A processor with no subscriber. */
function unwatched(options = {}, ...others) {
  const exporter = new InMemorySpanExporter();
  const problems = [];
  const processor = new AgentEventProcessor({
    orgId: 'acme',
    exporter,
    onError: ({ kind }) => problems.push(kind),
    ...options,
  });
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor, ...others] });
  onTestFinished(() => processor.shutdown().catch(() => {}));
  const recorder = createRecorder({ framework: 'test', tracerProvider });
  const values = (key) => withoutRanges(exporter.getFinishedSpans()).map(({ attributes }) => attributes[key]);
  return { processor, recorder, problems, values, tracer: tracerProvider.getTracer('client') };
}

const call = (inputTokens, more = {}) => ({ model: 'own', usage: { inputTokens, outputTokens: 0 }, ...more });

test('spans are priced and exported in order, without a flush', async () => {
  const { recorder, values } = unwatched({ prices: { own: { input: 1_000_000, output: 0 } } });
  const counts = Array.from({ length: 150 }, (_, index) => index + 1);
  for (const count of counts) recorder.modelCall(call(count));
  await vi.waitFor(() => expect(values('spanledger.cost_usd')).toEqual(counts), 10_000);
});

test('stats count every span that has ended, and its problems', () => {
  const { processor, recorder, problems } = unwatched();
  recorder.modelCall(call(1));
  recorder.modelCall(call(-1));
  expect(processor.stats()).toMatchObject({ spans: 2, events: 2, invalid: 1, problems: { invalid_event: 1 } });
  expect(problems).toEqual(['invalid_event']);
});

test('a new subscriber hears only of later spans, as they end', () => {
  const { processor, recorder } = unwatched();
  const heard = [];
  recorder.modelCall(call(1));
  processor.on('cost.record', ({ payload }) => heard.push(payload.cost.tokens));
  recorder.modelCall(call(2));
  expect(heard).toEqual([2]);
});

test("another processor's edits to an ended span do not reach ours", async () => {
  const editor = {
    onStart() {},
    onEnd: ({ attributes }) => Object.assign(attributes, { 'gen_ai.usage.input_tokens': 0 }),
    forceFlush: async () => {},
    shutdown: async () => {},
  };
  const { processor, recorder, values } = unwatched({}, editor);
  recorder.modelCall(call(7));
  await processor.flush();
  expect(values('gen_ai.usage.input_tokens')).toEqual([7]);
});

test('a call that a client reports as well still counts once', async () => {
  const { processor, recorder, tracer, values } = unwatched();
  recorder.modelCall(call(7, { responseId: 'r1' }));
  const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.response.id': 'r1', 'gen_ai.usage.input_tokens': 7 };
  tracer.startSpan('chat own', { attributes }).end();
  await processor.flush();
  expect(values('gen_ai.usage.input_tokens')).toEqual([7, undefined]);
});

test('onError hears of each problem once, though it records, flushes and reads stats', async () => {
  const heard = [];
  const tracing = unwatched({
    onError({ kind }) {
      heard.push(kind);
      tracing.recorder.modelCall(call(-9));
      tracing.processor.stats();
      void tracing.processor.flush();
    },
  });
  for (const count of [-1, -2, -3]) tracing.recorder.modelCall(call(count));
  await tracing.processor.flush();
  expect(heard).toEqual(Array(3).fill('invalid_event'));
  expect(tracing.values('gen_ai.usage.input_tokens')).toEqual([-1, -9, -2, -9, -3, -9]);
});

test("what onError records belongs to the invalid span's tenant, not to the run that set off the work", async () => {
  const tracing = unwatched({ onError: () => tracing.recorder.toolCall({ name: 'alert' }) });
  withOrg('b', () => tracing.recorder.modelCall(call(-1)));
  await withOrg('a', () => tracing.recorder.agent({ name: 'bystander' }, () => tracing.processor.stats()));
  await tracing.processor.flush();
  expect(tracing.values('spanledger.org_id')).toEqual(['b', 'b', 'a']);
});

test('redact runs in the request whose span it is', async () => {
  const request = new AsyncLocalStorage();
  const seen = [];
  const redact = (value) => seen.push([request.getStore(), value]);
  const { processor, recorder } = unwatched({ captureContent: true, redact });
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  onTestFinished(() => context.disable());
  for (const secret of ['one', 'two']) {
    const work = () => void trace.getActiveSpan().addEvent('note', { text: secret });
    await request.run(secret, () => recorder.agent({ name: 'a' }, work));
  }
  await processor.flush();
  expect(seen).toEqual([
    ['one', 'one'],
    ['two', 'two'],
  ]);
});

test.each(['forceFlush', 'shutdown'])("the exporter's own %s delivers what has ended", async (method) => {
  const receiver = await receiverForTest();
  const exporter = new OtlpExporter({ url: receiver.url, spoolDir: false });
  unwatched({ exporter }).recorder.modelCall(call(1));
  await exporter[method]();
  expect(received(receiver)).toEqual(['chat own']);
});
