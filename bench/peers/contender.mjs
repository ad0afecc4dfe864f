// One contender on one workload. A message asks for runs, or for a flush and the CPU milliseconds since the last one.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';

const { framework, size, name, variant, url } = JSON.parse(process.argv[2]);
// Read by every batch processor here, Langfuse's own included, so that no peer's queue can overflow.
process.env.OTEL_BSP_MAX_QUEUE_SIZE = '10000000';

async function spanProcessors() {
  if (name === 'untraced' || name === 'floor') return [];
  if (name === 'spanledger') {
    const { AgentEventProcessor, OtlpExporter } = await import('spanledger');
    const spoolDir = mkdtempSync(join(tmpdir(), 'spanledger-bench-'));
    process.on('exit', () => rmSync(spoolDir, { recursive: true, force: true }));
    const onError = (error) => {
      console.error(error);
      process.exit(1);
    };
    const exporter = new OtlpExporter({ url, spoolDir });
    const processor = new AgentEventProcessor({
      orgId: 'acme',
      captureContent: variant !== 'default',
      exporter,
      onError,
    });
    if (variant === 'subscribed') processor.on('cost.record', () => {});
    return [processor];
  }
  const { OTLPTraceExporter } = await import(
    `@opentelemetry/exporter-trace-otlp-${variant === 'JSON' ? 'http' : 'proto'}`
  );
  const exporter = new OTLPTraceExporter({ url, concurrencyLimit: 10_000, timeoutMillis: 60_000 });
  if (name !== 'Langfuse') return [new BatchSpanProcessor(exporter)];
  const { LangfuseSpanProcessor } = await import('@langfuse/otel');
  return [
    new LangfuseSpanProcessor({
      exporter,
      baseUrl: url,
      publicKey: 'dummy',
      secretKey: 'dummy',
      mediaUploadEnabled: false,
    }),
  ];
}

const provider = new NodeTracerProvider({ spanProcessors: await spanProcessors() });
provider.register();
const { run, answer, calls } = await (await import(`./workloads/${framework}.mjs`)).prepare(size, name);

let counted = process.cpuUsage();
process.on('message', async ({ runs = 0, flush }) => {
  for (let index = 0; index < runs; index++) {
    if ((await run()) !== answer) throw new Error(`${name} changed the answer`);
    // Scripted replies never reach the event loop, as real ones would.
    await nextTurn();
  }
  if (!flush) return process.send(0);
  await provider.forceFlush();
  // This includes what timers and helper threads did while other contenders had their turn.
  const { user, system } = process.cpuUsage(counted);
  counted = process.cpuUsage();
  process.send((user + system) / 1000);
});
process.on('disconnect', () => process.exit());
process.send({ calls });
