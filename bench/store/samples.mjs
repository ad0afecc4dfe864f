// Spans that the real recorder and processor made, for traffic.mjs to deal out.
import { setTimeout } from 'node:timers/promises';
import { InMemorySpanExporter, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentEventProcessor, createRecorder } from '../../dist/esm/index.js';

const MODELS = [
  ...['gpt-4o', 'gpt-4o-mini', 'gpt-5', 'gpt-5-mini'].map((model) => ({ provider: 'openai', model })),
  ...['claude-sonnet-4-5', 'claude-haiku-4-5'].map((model) => ({ provider: 'anthropic', model })),
  { provider: 'gcp.gemini', model: 'gemini-2.5-flash' },
  { provider: 'vllm', model: 'house-model' },
];
const CALLS_A_MODEL = 1500;

/** Seeded, so that every benchmark gets the same traffic. */
export function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Sample spans by kind. Those of `model` are in one list for each model. */
export async function recordSamples(random) {
  const exporter = new InMemorySpanExporter();
  const processor = new AgentEventProcessor({ orgId: 'sample', exporter });
  const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
  const recorder = createRecorder({ framework: 'bench', tracerProvider });
  await recorder.agent({ name: 'sample' }, async () => {
    // Long enough for the run to get its start record.
    await setTimeout(1100);
    for (const model of MODELS) {
      for (let call = 0; call < CALLS_A_MODEL; call++) {
        const inputTokens = Math.ceil(200 * 100 ** random());
        const cachedTokens = random() < 0.4 ? Math.floor(inputTokens * random()) : 0;
        const usage = { inputTokens, cachedTokens, outputTokens: Math.ceil(20 * 50 ** random()) };
        recorder.modelCall({ ...model, usage, finishReasons: [random() < 0.5 ? 'stop' : 'tool_calls'] });
      }
      await processor.flush();
    }
    for (let tool = 0; tool < 40; tool++) recorder.toolCall({ name: `tool_${tool}` });
    recorder.handoff({ from: 'triage', to: 'specialist', context: {} });
    await recorder.agent({ name: 'specialist' }, () => {});
  });
  await processor.flush();
  const spans = exporter.getFinishedSpans();
  await processor.shutdown();

  const having = (key, value) => spans.filter(({ attributes }) => attributes[key] === value);
  const kinds = ['run', 'run_start', 'agent', 'tool', 'handoff', 'call_range'].map((kind) => [
    kind,
    having('spanledger.kind', kind),
  ]);
  return { ...Object.fromEntries(kinds), model: MODELS.map(({ model }) => having('gen_ai.request.model', model)) };
}
