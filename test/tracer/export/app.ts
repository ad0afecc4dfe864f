// The application that the scenarios start, stop and kill. It is configured by the environment alone.
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, createRecorder } from '../../../src/index.js';

const { pipeline, prefix = 'span', count = 0, textBytes = 0, recorded, ending } = JSON.parse(process.argv[2]);
const heard = [];
if (ending === 'with-a-run-open') process.on('exit', () => console.error(heard.join()));
const processor =
  pipeline === 'stock' ? new BatchSpanProcessor(new OTLPTraceExporter()) : new AgentEventProcessor({ orgId: 'acme' });
const provider = new NodeTracerProvider({ spanProcessors: [processor] });
const tracer = provider.getTracer('app');
const recorder = createRecorder({ framework: 'app', tracerProvider: provider });

function makeSpans() {
  const attributes = { text: 'x'.repeat(textBytes) };
  for (let index = 0; index < count; index++) {
    if (recorded) recorder.toolCall({ name: `${prefix}-${index}` });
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
if (ending === 'when-told') {
  setTimeout(() => console.log('250 ms have passed'), 250);
  process.stdin.resume().on('end', () => provider.shutdown().catch(() => {}));
}
