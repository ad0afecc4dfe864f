import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { getHeapSpaceStatistics } from 'node:v8';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, createRecorder, OtlpExporter } from '../../src/index.js';
import { deliveryFor } from '../../src/tracer/export/delivery.js';
import { makeSpan } from '../../test/tracer/export/spans.js';
import { openDelivery, smallAttributes, spoolDir, startSink } from './support.js';

const SPANS = 1_000_000;
const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
const youngBytes = () => getHeapSpaceStatistics().find((space) => space.space_name === 'new_space').space_size;
const spoolBytes = () => readdirSync(spoolDir).reduce((bytes, name) => bytes + statSync(join(spoolDir, name)).size, 0);

/** `SOURCE` is `recorder` (the default), `foreign` (another library's GenAI spans) or `direct` (no SDK or processor). */
function spanMaker(tracerProvider, delivery) {
  if (process.env.SOURCE === 'direct') return (index) => delivery.add(makeSpan({ attributes: smallAttributes(index) }));
  if (process.env.SOURCE === 'foreign') {
    const tracer = tracerProvider.getTracer('bench');
    return (index) => tracer.startSpan('chat', { attributes: smallAttributes(index) }).end();
  }
  const recorder = createRecorder({ framework: 'bench', provider: 'openai', tracerProvider });
  return (index) =>
    recorder.modelCall({ model: 'gpt-4.1-mini', usage: { inputTokens: 1200, outputTokens: index % 500 } });
}

async function main() {
  const dead = await startSink();
  await dead.stop(0);
  const exporter = new OtlpExporter({ url: dead.url, spoolDir });
  const processor = new AgentEventProcessor({ orgId: 'acme', exporter, onError() {} });
  const delivery = deliveryFor(exporter, () => {});
  const endSpan = spanMaker(new NodeTracerProvider({ spanProcessors: [processor] }), delivery);
  // The processor adds a few range records of its own.
  let added = 0;
  const add = delivery.add.bind(delivery);
  delivery.add = (span) => {
    added++;
    add(span);
  };
  // Idle is after start-up, which loads the price table on its first turn.
  await setTimeout(200);
  const idle = process.memoryUsage.rss();
  const idleYoung = youngBytes();
  let largestSpool = 0;
  for (let index = 1; index <= SPANS; index++) {
    endSpan(index);
    if (index % 100 === 0) await setImmediate();
    if (index % 10_000 === 0) largestSpool = Math.max(largestSpool, spoolBytes());
  }
  const { pending, dropped } = await processor.flush({ timeoutMillis: 0 });
  await processor.shutdown({ timeoutMillis: 0 }).catch(() => {});
  if (added < SPANS || pending + dropped !== added) throw new Error('Some spans are not accounted for');
  console.log(`A million spans, no receiver: ${pending} kept and ${dropped} dropped`);
  console.log(`Peak resident memory above idle: ${mebibytes(process.resourceUsage().maxRSS * 1024 - idle)}`);
  console.log(`Of that, growth of V8's young generation: ${mebibytes(youngBytes() - idleYoung)}`);
  console.log(`Largest spool: ${mebibytes(largestSpool)}`);

  const sink = await startSink();
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  const start = performance.now();
  await openDelivery(sink.url).flush(120_000);
  const seconds = (performance.now() - start) / 1000;
  await sink.stop(pending);
  console.log(`Drained from disk: ${Math.round(pending / seconds)} spans a second`);
  console.log(`Event loop delay meanwhile: p99 ${delays.percentile(99) / 1e6} ms, longest ${delays.max / 1e6} ms`);
}

void main();
