// Makes benchmark input: one run is recorded for real, then repeated with new ids, tenants and days.
import { randomBytes } from 'node:crypto';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { InMemorySpanExporter, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, createRecorder, hashContext } from '../../dist/esm/index.js';

export const SPANS_PER_RUN = 10;
export const CALLS_PER_RUN = 4;
const RUNS_PER_REQUEST = 50;

async function recordRun(captureContent) {
  const exporter = new InMemorySpanExporter();
  const processor = new AgentEventProcessor({ orgId: 'acme', exporter, captureContent });
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
  const recorder = createRecorder({ framework: 'bench', tracerProvider });
  const question = 'Where is order 1042, and can I still change its delivery address? '.repeat(3);
  const ask = () =>
    recorder.modelCall({
      model: 'gpt-4o',
      usage: { inputTokens: 1200, outputTokens: 80, cachedTokens: 1000 },
      input: question,
      output: 'It left the warehouse today.',
      latencyMillis: 400,
    });
  const state = { type: 'internal', before_hash: hashContext({}), after_hash: hashContext({ order: 1042 }) };
  await recorder.agent({ name: 'triage', input: question, conversationId: 'thread-1' }, async () => {
    ask();
    recorder.toolCall({ name: 'find_order', input: { order: 1042 }, output: { shipped: true } });
    ask();
    recorder.handoff({ from: 'triage', to: 'shipping', context: { question, order: 1042 } });
    await recorder.agent({ name: 'shipping', input: question }, async () => {
      ask();
      recorder.toolCall({ name: 'change_address', input: { order: 1042 }, output: { changed: true } });
      recorder.emit('agent.state.change', { state });
      ask();
    });
  });
  await processor.flush();
  const spans = exporter.getFinishedSpans();
  await processor.shutdown();
  return spans;
}

/** Yields lists of 500 spans in the SDK's shape. */
export async function* batches(spanCount, captureContent) {
  const template = await recordRun(captureContent);
  if (template.length !== SPANS_PER_RUN) throw new Error(`A run has ${template.length} spans`);
  let batch = [];
  for (let run = 0; run < spanCount / SPANS_PER_RUN; run++) {
    const traceId = randomBytes(16).toString('hex');
    const earlier = ([seconds, nanos]) => [seconds - (run % 30) * 86_400, nanos];
    for (const span of template) {
      const context = { ...span.spanContext(), traceId };
      batch.push(
        Object.create(null, {
          ...fieldsOf(span),
          spanContext: { value: () => context },
          startTime: { value: earlier(span.startTime) },
          endTime: { value: earlier(span.endTime) },
          attributes: { value: { ...span.attributes, 'spanledger.org_id': `tenant-${run % 101}` } },
        }),
      );
    }
    if (batch.length === RUNS_PER_REQUEST * SPANS_PER_RUN) {
      yield batch;
      batch = [];
    }
  }
  if (batch.length > 0) yield batch;
}

const FIELDS = ['name', 'kind', 'parentSpanContext', 'status', 'links', 'events', 'resource', 'instrumentationScope'];
const fieldsOf = (span) => Object.fromEntries(FIELDS.map((field) => [field, { value: span[field] }]));

export async function writeInput(path, serializer, spanCount, captureContent) {
  const file = openSync(path, 'w');
  for await (const batch of batches(spanCount, captureContent)) {
    writeFileSync(file, serializer.serializeRequest(batch));
    writeFileSync(file, '\n');
  }
  closeSync(file);
}
