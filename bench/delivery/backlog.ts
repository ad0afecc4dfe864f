import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setImmediate } from 'node:timers/promises';
import { makeSpan } from '../../test/export/spans.js';
import { openDelivery, smallAttributes, spoolDir, startSink } from './support.js';

const SPANS = 1_000_000;
const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
const spoolBytes = () => readdirSync(spoolDir).reduce((bytes, name) => bytes + statSync(join(spoolDir, name)).size, 0);

async function main() {
  const dead = await startSink();
  await dead.stop(0);
  const filling = openDelivery(dead.url);
  const idle = process.memoryUsage.rss();
  let largestSpool = 0;
  for (let index = 1; index <= SPANS; index++) {
    filling.add(makeSpan({ attributes: smallAttributes(index) }));
    if (index % 100 === 0) await setImmediate();
    if (index % 10_000 === 0) largestSpool = Math.max(largestSpool, spoolBytes());
  }
  await filling.shutdown(1000).catch(() => {});
  const { pending, dropped } = filling.counts();
  if (pending + dropped !== SPANS) throw new Error(`${SPANS - pending - dropped} spans are not accounted for`);
  console.log(`A million spans, no receiver: ${pending} kept and ${dropped} dropped`);
  console.log(`Peak resident memory above idle: ${mebibytes(process.resourceUsage().maxRSS * 1024 - idle)}`);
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
