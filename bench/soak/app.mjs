// One life of the application. It plays the script from a given run on, and notes in a journal which runs it finishes.
import assert from 'node:assert/strict';
import { openSync, writeSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { trace } from '@opentelemetry/api';
import { NodeTracerProvider, ParentBasedSampler, TraceIdRatioBasedSampler } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, OtlpExporter, withLabels, withOrg } from 'spanledger';
import { MIX } from './runs.mjs';
import { scriptOf } from './script.mjs';

const AT_ONCE = 50;
const SPOOL_BYTES = 4_000_000;
/** The spool holds this many calls, though not their content. The application waits rather than make more. */
const MAX_PENDING = 3000;
const HEAP_SAMPLES = 5;

const { url, spoolDir, journalPath, runs, first, killAfter } = JSON.parse(process.argv[2]);
const script = scriptOf(runs);
const journal = openSync(journalPath, 'a');
const note = (...words) => writeSync(journal, `${words.join(' ')}\n`);

const processor = new AgentEventProcessor({
  multiTenant: true,
  captureContent: (orgId) => orgId.endsWith('0'),
  prices: { 'gpt-4o-on-bedrock': 'gpt-4o' },
  // Low enough for the abandoned runs to reach it early, so that they do not show as growth of the heap.
  maxOpenRuns: 100,
  exporter: new OtlpExporter({ url, spoolDir, maxSpoolBytes: SPOOL_BYTES }),
  onError: ({ kind, message }) => kind.endsWith('_dropped') && note(kind, /\d+/.exec(message)[0]),
});
const sampler = new ParentBasedSampler({ root: new TraceIdRatioBasedSampler(0.1) });
new NodeTracerProvider({ sampler, spanProcessors: [processor] }).register();

/** Each run is inside a request's span, which the sampler drops nine times in ten. */
async function play(index) {
  const { org, source, ...run } = script[index];
  note('begun', index);
  await trace.getTracer('soak').startActiveSpan('request', (request) =>
    withOrg(org, () => withLabels({ run: String(index) }, () => MIX[source](run)))
      .catch((error) => assert.match(error.message, /Scripted failure/))
      .finally(() => request.end()),
  );
  note('finished', index);
}

let samples = 0;
for (let next = first; next < runs; ) {
  if (next >= killAfter) process.send('ready to be killed');
  await Promise.all(Array.from({ length: Math.min(AT_ONCE, runs - next) }, () => play(next++)));
  await nextTurn();
  while (processor.stats().pending > MAX_PENDING) await processor.flush({ timeoutMillis: 200 });
  if (killAfter !== undefined || (next - first) * HEAP_SAMPLES < (samples + 1) * (runs - first)) continue;
  samples++;
  await processor.flush({ timeoutMillis: 120_000 });
  gc();
  note('heap', Math.round(process.memoryUsage().heapUsed / 2 ** 20));
}
// It rejects for the ordinary spans that were shed.
await processor.shutdown({ timeoutMillis: 120_000 }).catch((error) => assert.equal(error.kind, 'spans_dropped'));
assert.equal(processor.stats().pending, 0);
process.disconnect();
