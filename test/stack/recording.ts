// Records what a real processor exports, so that a test can choose what arrives, how often and in which order.
import { context, trace } from '@opentelemetry/api';
import { expect, vi } from 'vitest';
import { createRecorder, OtlpExporter } from '../../src/index.js';
import { QueuedDelivery } from '../../src/tracer/export/queued-delivery.js';
import { ModelSpan } from '../../src/tracer/recorder/model-span.js';
import { Source } from '../../src/tracer/recorder/source.js';
import { startTracing } from '../support/tracing.js';
import { PRICES } from './app.js';

/** `make` runs as one process of an application. */
export async function record(make, options = {}) {
  const standBy = vi.spyOn(QueuedDelivery.prototype, 'standBy');
  const { processor, provider, exporter } = startTracing({
    orgId: undefined,
    multiTenant: true,
    prices: PRICES,
    ...options,
  });
  await make({
    recorder: createRecorder({ framework: 'manual', provider: 'openai' }),
    startCall: (call = {}, framework = 'adapter') =>
      new ModelSpan(new Source({ framework }), { model: 'desk-model', ...call }),
    library: provider.getTracer('library'),
  });
  await processor.flush();
  const recorded = { spans: [...exporter.getFinishedSpans()], standby: standBy.mock.calls.map(([copy]) => copy) };
  standBy.mockRestore();
  await processor.shutdown();
  for (const api of [trace, context]) api.disable();
  return recorded;
}

export async function send(url, spans) {
  const exporter = new OtlpExporter({ url, spoolDir: false });
  expect(await new Promise((resolve) => exporter.export(spans, resolve))).toMatchObject({ code: 0 });
  await exporter.shutdown();
}
