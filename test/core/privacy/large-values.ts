// A host with a small heap, which records one value that is small in memory and enormous as JSON.
import { Annotation, Command, START, StateGraph } from '@langchain/langgraph';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { AgentRuntime } from '../../../src/adapters/ag-ui/index.js';
import { instrumentLangGraph } from '../../../src/adapters/langgraph/index.js';
import { AgentEventProcessor, createRecorder, hashContext } from '../../../src/index.js';

const [shape, content] = process.argv.slice(2);
const text = '☃ word'.repeat(17_000);
const file = Buffer.alloc(10_000_000);
const values = {
  chunks: () => Array.from({ length: 3000 }, (_, id) => ({ text, id })),
  files: () => Array(3000).fill(file),
  branches: () => Array.from({ length: 60 }).reduce((below) => [below, below], []),
};
const value = values[shape]();

let seen = { problems: 0, partial: [] };
const processor = new AgentEventProcessor({
  orgId: 'acme',
  exporter: false,
  captureContent: content !== 'off',
  redact: content === 'redacted' ? (json) => json : undefined,
  onError: ({ kind, cause }) => (kind === 'content_shortened' ? seen.problems++ : console.error(kind, cause)),
});
processor.on('*', ({ event_type, metadata }) => metadata?.hash_partial && seen.partial.push(event_type));
const tracerProvider = new NodeTracerProvider({ spanProcessors: [processor] });
const recorder = createRecorder({ framework: 'app', tracerProvider });

const places = {
  handoff: () => recorder.handoff({ from: 'a', to: 'b', context: value }),
  hashContext: () => hashContext(value),
  history: () =>
    recorder.modelCall({ model: 'm', input: Array.from({ length: 3000 }, () => ({ role: 'user', content: text })) }),
  agUi() {
    const bus = new AgentRuntime({ tracerProvider }).bus({ threadId: 't' });
    bus.setAgentState({ value, at: shape === 'chunks' ? new Date(0) : 0 });
    if (shape === 'chunks' && bus.agentState.value[2999].text !== text) console.error('The state was cut');
  },
  langGraph() {
    const graph = new StateGraph(Annotation.Root({ value: Annotation() }))
      .addNode('a', () => new Command({ goto: 'b', update: { value: new Map([['all', value]]) } }), { ends: ['b'] })
      .addNode('b', () => ({}))
      .addEdge(START, 'a');
    return instrumentLangGraph(graph.compile(), { tracerProvider }).invoke({ value: 0 });
  },
};

async function main() {
  const results = {};
  for (const [name, record] of Object.entries(places)) {
    seen = { problems: 0, partial: [] };
    await record();
    results[name] = { reported: seen.problems > 0, partial: [...new Set(seen.partial)].sort() };
  }
  console.log(JSON.stringify(results));
}

main();
