// The application that the scenarios start, stop and kill. It is configured by the environment alone.
import { writeSync } from 'node:fs';
import { parentPort, Worker } from 'node:worker_threads';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, createRecorder, OtlpExporter } from '../../../src/index.js';

const options = JSON.parse(process.argv[2]);
const { pipeline, prefix = 'span', count = 0, textBytes = 0, recorded, calls, service, ending } = options;
const heard = [];
if (ending === 'with-a-run-open') process.on('exit', () => console.error(heard.join()));
const processor =
  pipeline === 'stock'
    ? new BatchSpanProcessor(new OTLPTraceExporter())
    : new AgentEventProcessor({
        orgId: 'acme',
        captureContent: true,
        exporter: options.maxSpoolBytes && new OtlpExporter({ maxSpoolBytes: options.maxSpoolBytes }),
      });
const resource = service && resourceFromAttributes({ 'service.name': service });
const provider = new NodeTracerProvider({ spanProcessors: [processor], resource });
const tracer = provider.getTracer('app');
const recorder = createRecorder({ framework: 'app', tracerProvider: provider });

function endCall(name, prompt) {
  const usage = { inputTokens: 1000, outputTokens: 100 };
  if (pipeline !== 'stock') recorder.modelCall({ model: name, usage, input: prompt || undefined });
  else tracer.startSpan(name, { attributes: { 'gen_ai.input.messages': prompt } }).end();
}

function makeSpans() {
  const attributes = { text: 'x'.repeat(textBytes) };
  for (let index = 0; index < count; index++) {
    if (recorded) recorder.toolCall({ name: `${prefix}-${index}` });
    else if (calls) endCall(`${prefix}-${index}`, attributes.text);
    else tracer.startSpan(`${prefix}-${index}`, { attributes }).end();
  }
}

if (ending === 'in-exit-listener') process.on('exit', makeSpans);
else makeSpans();

if (ending === 'with-a-run-open') {
  processor.on('*', (event) => heard.push(event.event_type));
  recorder.startAgent({ name: 'open' });
  process.exit(0);
}
if (ending === 'process.exit') process.exit(0);
if (ending === 'SIGTERM') process.kill(process.pid, 'SIGTERM');
if (ending === 'busy') {
  if (parentPort) parentPort.postMessage('busy');
  else writeSync(1, 'busy\n');
  for (;;);
}
if (ending === 'shutdown') {
  console.log('shutting down');
  provider.shutdown().finally(() => process.exit(0));
}
if (options.worker) {
  const worker = new Worker(__filename, { argv: [JSON.stringify({ pipeline, ...options.worker, ending: 'busy' })] });
  worker.once('message', () => worker.terminate());
}
if (ending === 'when-told') {
  setTimeout(() => console.log('250 ms have passed'), 250);
  process.stdin.resume().on('end', () => provider.shutdown().catch(() => {}));
}
