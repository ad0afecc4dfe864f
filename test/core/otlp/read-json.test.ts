import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { NodeSDK } from '@opentelemetry/sdk-node';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AgentEventProcessor, createRecorder, eventsFromOtlp, OtlpExporter } from '../../../src/index.js';
import { recordEverything } from '../../support/payloads.js';
import { startReceiver } from '../../support/receiver.js';
import { startTracing } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
const exporters = {
  protobuf: (url) => new OtlpExporter({ url, spoolDir: false }),
  JSON: (url) => new OtlpExporter({ url, spoolDir: false, protocol: 'http/json' }),
  'the stock exporter': (url) => new OTLPTraceExporter({ url }),
};

async function shipping(exporterFor, options) {
  const receiver = await startReceiver();
  onTestFinished(() => receiver.close());
  return { receiver, ...startTracing({ ...options, exporter: exporterFor(receiver.url) }) };
}

test.each(Object.entries(exporters))(
  'through %s, any text decodes to the events seen in process',
  async (_name, exporterFor) => {
    const { receiver, processor, events } = await shipping(exporterFor, { captureContent: true });
    for (const text of [
      '\0\ud800"\\',
      '123',
      'long ☃ "history" '.repeat(2000),
      ...fc.sample(fc.string({ unit: 'binary' }), { seed: 2, numRuns: 15 }),
    ]) {
      await recordEverything(recorder, text);
    }
    await recorder.agent({ name: 'half \udc00 a pair' }, () => {});
    expect(await processor.flush()).toMatchObject({ pending: 0, dropped: 0 });
    // Requests travel side by side, so they arrive in any order.
    const byId = (list) => list.toSorted((a, b) => a.event_id.localeCompare(b.event_id));
    expect(byId(receiver.requests.flatMap((request) => eventsFromOtlp(request)))).toStrictEqual(byId(events));
  },
);

test.each(Object.entries(exporters))('through %s, no byte holds content by default', async (_name, exporterFor) => {
  const { receiver, processor } = await shipping(exporterFor);
  await recordEverything(recorder, 'zq-private');
  await processor.flush();
  const bytes = Buffer.concat(receiver.bodies).toString('latin1');
  expect(bytes).toContain('invoke_agent triage');
  expect(bytes).not.toContain('zq-private');
});

test('works in NodeSDK', async () => {
  for (const signal of ['METRICS', 'LOGS']) vi.stubEnv(`OTEL_${signal}_EXPORTER`, 'none');
  const receiver = await startReceiver();
  const processor = new AgentEventProcessor({ orgId: 'acme', exporter: exporters.protobuf(receiver.url) });
  const sdk = new NodeSDK({ spanProcessors: [processor] });
  sdk.start();
  await recorder.agent({ name: 'solo' }, () => {});
  await sdk.shutdown();
  await receiver.close();
  const { context, propagation, trace } = await import('@opentelemetry/api');
  for (const api of [trace, context, propagation]) api.disable();
  expect(eventsFromOtlp(receiver.requests[0]).map((event) => event.event_type)).toEqual([
    'agent.input',
    'agent.output',
  ]);
});

test('a span delivered twice gives its events once', async () => {
  const { receiver, processor, events } = await shipping(exporters.JSON);
  recorder.toolCall({ name: 'lookup' });
  await processor.flush();
  const [{ resourceSpans }] = receiver.requests;
  expect(eventsFromOtlp({ resourceSpans: [...resourceSpans, ...resourceSpans] })).toEqual(events);
});

test.each([null, 'text', [[]], { resourceLogs: [] }, { resourceSpans: 3 }])('%j is refused as a request', (request) => {
  expect(() => eventsFromOtlp(request)).toThrow(/resourceSpans/);
});

test('a mutated request gives valid events or a named cause, never a crash', async () => {
  const { receiver, processor, events } = await shipping(exporters.JSON, { captureContent: true });
  await recordEverything(recorder, 'text');
  await processor.flush();
  const slotsOf = (node) =>
    typeof node === 'object' && node ? Object.keys(node).flatMap((key) => [[node, key], ...slotsOf(node[key])]) : [];
  const [request] = receiver.requests;
  const slots = slotsOf(request);
  const replacement = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom(
      { intValue: '-1' },
      { boolValue: true },
      { stringValue: '[null]' },
      { arrayValue: { values: [{}] } },
      { kvlistValue: { values: [{ key: 'toString', value: { intValue: 1 } }] } },
    ),
  );
  const property = fc.property(fc.nat(slots.length - 1), replacement, (index, value) => {
    const [holder, key] = slots[index];
    const original = holder[key];
    holder[key] = value;
    try {
      const decoded = eventsFromOtlp(request, { onInvalid: ({ reason }) => expect(reason).toMatch(/\w: ./) });
      expect(decoded.length).toBeLessThanOrEqual(events.length + 1);
    } catch (error) {
      expect(error.message).toMatch(/^(resourceSpans|scopeSpans|spans|attributes): expected a list/);
    } finally {
      holder[key] = original;
    }
  });
  fc.assert(property, { seed: 9, numRuns: 3000 });
});
