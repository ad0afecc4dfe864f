// One collector with the committed config, and Jaeger behind it.
// Usage: npm run build && node bench/collector/throughput.mjs [runs]
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { cpus } from 'node:os';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, createRecorder, OtlpExporter, withOrg } from 'spanledger';
import { metricTotal, startStack } from '../../test/stack/servers.mjs';

const RUNS = Number(process.argv[2] ?? 25_000);
const SPANS = RUNS * 4;
const RUNS_PER_FLUSH = 128;
const TENANTS = 20;
const SENDERS = 4;

/** Records real requests first, so that making spans takes no CPU from the collector. */
async function recordRequests() {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(await buffer(request));
    response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const exporter = new OtlpExporter({ url: `http://127.0.0.1:${server.address().port}/v1/traces`, spoolDir: false });
  const processor = new AgentEventProcessor({ multiTenant: true, exporter });
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
  const recorder = createRecorder({ framework: 'bench', provider: 'openai', tracerProvider });
  for (let run = 1; run <= RUNS; run++) {
    await withOrg(`tenant-${run % TENANTS}`, () =>
      recorder.agent({ name: 'triage' }, async () => {
        recorder.modelCall({ model: 'gpt-4o-mini', usage: { inputTokens: 100, outputTokens: 10 } });
        recorder.toolCall({ name: 'find_order' });
        recorder.handoff({ from: 'triage', to: 'billing', context: { run } });
      }),
    );
    if (run % RUNS_PER_FLUSH === 0) await processor.flush();
  }
  await processor.shutdown();
  server.close();
  return requests;
}

async function send(url, requests) {
  while (requests.length > 0) {
    const headers = { 'content-type': 'application/x-protobuf' };
    const response = await fetch(url, { method: 'POST', headers, body: requests.pop() });
    assert.equal(response.status, 200, await response.text());
  }
}

const requests = await recordRequests();
const stack = await startStack();
try {
  const telemetry = (name, labels) => metricTotal(stack.telemetryUrl, `otelcol_${name}`, labels);
  const cpuBefore = await telemetry('process_cpu_seconds');
  const start = performance.now();
  const spansPerSecond = () => Math.round(SPANS / ((performance.now() - start) / 1000));

  await Promise.all(Array.from({ length: SENDERS }, () => send(stack.otlpUrl, requests)));
  const acknowledged = spansPerSecond();
  const memory = await telemetry('process_memory_rss');
  while ((await telemetry('exporter_queue_size')) > 0) await sleep(250);
  const stored = spansPerSecond();
  const cpuSeconds = (await telemetry('process_cpu_seconds')) - cpuBefore;
  assert.equal(await telemetry('exporter_sent_spans', { exporter: 'otlp_http/jaeger' }), SPANS);
  // The files get the range records too.
  assert.ok((await telemetry('exporter_sent_spans', { exporter: 'file/tenants' })) > SPANS);

  console.log(`${SPANS} spans on ${cpus().length} x ${cpus()[0].model}`);
  console.table({
    'acknowledged, spans/s': acknowledged,
    'stored in Jaeger, spans/s': stored,
    'spans per collector CPU second': Math.round(SPANS / cpuSeconds),
    'collector RSS, MiB': Math.round(memory / 2 ** 20),
  });
} finally {
  await stack.stop();
}
