// Usage: node bench/interfaces/run.mjs
// Start-up time, event loop pauses, and the CPU of each interface at its usual size and at ten times that.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { InMemorySpanExporter, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, createRecorder, eventsFromOtlp, OtlpExporter } from 'spanledger';
import { ManagedAgentGraph } from 'spanledger/evals';
import { quantile, startChild } from '../peers/child.mjs';
import { prose } from '../peers/text.mjs';

const sink = await startChild(new URL('../peers/sink.mjs', import.meta.url));
const spoolDir = mkdtempSync(join(tmpdir(), 'spanledger-bench-'));
process.on('exit', () => rmSync(spoolDir, { recursive: true, force: true }));

function pipeline(options = {}) {
  const exporter = options.exporter ?? new OtlpExporter({ url: sink.greeting, spoolDir });
  const processor = new AgentEventProcessor({ orgId: 'acme', captureContent: true, ...options, exporter });
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
  return {
    processor,
    tracerProvider,
    tracer: tracerProvider.getTracer('app'),
    recorder: createRecorder({ framework: 'bench', tracerProvider }),
  };
}

/** A run of `2 * steps + 2` spans, each message `size` characters long. */
function manualRun({ steps = 3, size = 200 } = {}) {
  const texts = Array.from({ length: steps }, (_, index) => prose(size, index));
  return ({ recorder }) =>
    recorder.agent({ name: 'loop', input: texts[0] }, async () => {
      for (const text of texts) {
        recorder.modelCall({
          model: 'gpt-4o',
          usage: { inputTokens: 100, outputTokens: 10 },
          input: text,
          output: text,
        });
        await null;
        recorder.toolCall({ name: 'lookup', input: { id: 7 }, output: { text } });
      }
      recorder.handoff({ from: 'loop', to: 'next', context: { text: texts[0] } });
      return texts[0];
    });
}

function plainSpan(attributes) {
  let serial = 0;
  return ({ tracer }) =>
    tracer
      .startSpan('span', {
        attributes: {
          ...attributes,
          ...(attributes['gen_ai.operation.name'] && { 'gen_ai.response.id': `r${serial++}` }),
        },
      })
      .end();
}
const foreignSpan = (size) =>
  plainSpan({
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': 'gpt-4o',
    'gen_ai.usage.input_tokens': 100,
    'gen_ai.usage.output_tokens': 10,
    'gen_ai.input.messages': JSON.stringify([{ role: 'user', parts: [{ type: 'text', content: prose(size, 1) }] }]),
  });

async function medianMicros(work) {
  const samples = [];
  for (let round = 0; round < 9; round++) {
    const before = process.cpuUsage();
    const count = await work();
    const { user, system } = process.cpuUsage(before);
    samples.push((user + system) / count);
  }
  return quantile(samples.slice(2), 0.5).toFixed(1);
}

/** CPU for each exported span, the SDK's own work and delivery included. */
async function perSpan(title, run, { options, atOnce = 10, spans = 10_000, subscribe = false } = {}) {
  const tracing = pipeline(options);
  if (subscribe) tracing.processor.on('*', () => {});
  const sent = () => tracing.processor.stats().delivered + tracing.processor.stats().pending;
  const micros = await medianMicros(async () => {
    const start = sent();
    while (sent() - start < spans) {
      await Promise.all(Array.from({ length: atOnce }, () => run(tracing)));
      await nextTurn();
    }
    await tracing.processor.flush();
    return sent() - start;
  });
  await tracing.processor.shutdown();
  console.log(`| ${title} | ${micros} |`);
}

async function decoding(title, size) {
  const exporter = new InMemorySpanExporter();
  const tracing = pipeline({ exporter });
  for (let index = 0; index < 500; index++) await manualRun({ size })(tracing);
  await tracing.processor.flush();
  const spans = exporter.getFinishedSpans();
  const request = JSON.parse(Buffer.from(JsonTraceSerializer.serializeRequest(spans)));
  console.log(`| ${title} | ${await medianMicros(() => eventsFromOtlp(request) && spans.length)} |`);
  await tracing.processor.shutdown();
}

async function judgesAdd() {
  const { processor, tracerProvider } = pipeline();
  const evalRequests = Array.from({ length: 5 }, () => ({ nodeKey: 'node', input: 'in', output: prose(2000, 1) }));
  const runner = {
    nodeKeys: () => ['node'],
    run: async () => ({ output: '', status: 'succeeded', raw: null, evalRequests }),
  };
  const judges = ['a', 'b', 'c'].map((key) => ({ key, evaluate: async () => ({ score: 1 }) }));
  const graph = new ManagedAgentGraph(runner, { judges: { node: judges }, tracerProvider });
  const millis = [];
  for (let index = 0; index < 2000; index++) {
    const start = performance.now();
    const { evaluations } = await graph.run('in');
    millis.push(performance.now() - start);
    await evaluations;
  }
  await processor.shutdown();
  return `${quantile(millis, 0.5).toFixed(3)} ms (99th percentile ${quantile(millis, 0.99).toFixed(3)})`;
}

async function longestPause() {
  const tracing = pipeline();
  const run = manualRun();
  const delays = monitorEventLoopDelay({ resolution: 1 });
  const start = performance.now();
  for (let runs = 0; runs < 11_000; await sleep(1)) {
    // The first second warms up.
    if (runs >= 1000) delays.enable();
    for (const due = Math.min(performance.now() - start, runs + 3); runs < due; runs++) await run(tracing);
  }
  delays.disable();
  await tracing.processor.shutdown();
  return `${(delays.max / 1e6).toFixed(1)} ms (99.9th percentile ${(delays.percentile(99.9) / 1e6).toFixed(1)})`;
}

function startUp() {
  const script = `await import('@opentelemetry/api');
    const start = performance.now();
    const { AgentEventProcessor, OtlpExporter } = await import('spanledger');
    new AgentEventProcessor({ orgId: 'acme', exporter: new OtlpExporter(${JSON.stringify({ url: sink.greeting, spoolDir })}) });
    console.log(performance.now() - start);`;
  const samples = Array.from({ length: 11 }, () =>
    Number(execFileSync(process.execPath, ['--input-type=module', '-e', script])),
  );
  return `${quantile(samples, 0.5).toFixed(0)} ms`;
}

console.log(`Node ${process.version}\nImport and construct: ${startUp()}`);
console.log(`Longest pause at 1,000 runs a second: ${await longestPause()}`);
console.log(`Fifteen evaluations add to run: ${await judgesAdd()}`);
console.log('\n| Interface | CPU µs a span |\n|---|--:|');
const off = { options: { captureContent: false } };
await perSpan('Manual hooks, content off', manualRun(), off);
await perSpan('Manual hooks', manualRun());
await perSpan('… 100 runs at once, not 10', manualRun(), { atOnce: 100 });
await perSpan('… 30 steps a run, not 3', manualRun({ steps: 30 }));
await perSpan('… messages of 2 kB, not 200 B', manualRun({ size: 2000 }));
await perSpan('… messages of 20 kB', manualRun({ size: 20_000 }), { spans: 1000 });
await perSpan('… with `redact`', manualRun(), { options: { redact: (value) => value } });
await perSpan('… with a subscriber to every event', manualRun(), { subscribe: true });
await perSpan(
  'A span that passes through',
  plainSpan({ 'http.request.method': 'GET', 'url.path': '/orders', 'http.response.status_code': 200 }),
);
await perSpan("Another library's model span, content off", foreignSpan(2000), off);
await perSpan("Another library's model span, 2 kB", foreignSpan(2000));
await perSpan('… 20 kB', foreignSpan(20_000), { spans: 1000 });
await decoding('`eventsFromOtlp`', 200);
await decoding('… messages of 2 kB', 2000);
sink.stop();
