import { context, propagation, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  AlwaysOnSampler,
  InMemorySpanExporter,
  NodeTracerProvider,
  ParentBasedSampler,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-node';
import { onTestFinished } from 'vitest';
import { isCallRange } from '../../src/core/events/call-numbers.js';
import { AgentEventProcessor, agentContextManager, keepAgentRuns } from '../../src/index.js';

/**
 * Registers a real global provider with our processor for the length of one test. `options` go to the processor;
 * `sampler` and `spanLimits` go to the provider (`sampler: undefined` gives the SDK's default); `contextManager: null` registers none.
 */
export function startTracing(options = {}, { contextManager = undefined, ...providerOptions } = {}) {
  const events = [];
  const problems = [];
  const exporter = new InMemorySpanExporter();
  const sibling = new InMemorySpanExporter();
  const processor = new AgentEventProcessor({
    orgId: 'acme',
    exporter,
    onError: (error) => problems.push(error),
    ...options,
  });
  processor.on('*', (event) => events.push(event));
  const provider = new NodeTracerProvider({
    sampler: keepAgentRuns(new ParentBasedSampler({ root: new AlwaysOnSampler() })),
    ...providerOptions,
    spanProcessors: [processor, new SimpleSpanProcessor(sibling)],
  });
  provider.register({
    contextManager:
      contextManager === undefined ? agentContextManager(new AsyncLocalStorageContextManager()) : contextManager,
  });
  onTestFinished(async () => {
    await processor.shutdown({ timeoutMillis: 1000 }).catch(() => {});
    for (const api of [trace, context, propagation]) api.disable();
  });
  return {
    processor,
    provider,
    exporter,
    events,
    problems,
    ofType: (type) => events.filter((event) => event.event_type === type),
    /** The spans as our processor exported them, without range and start records. */
    async exported() {
      await processor.flush();
      return withoutRanges(exporter.getFinishedSpans());
    },
    /** The spans as another processor on the same provider saw them. */
    originals: () => sibling.getFinishedSpans(),
  };
}

export const withoutRanges = (spans) =>
  spans.filter(({ attributes }) => !isCallRange(attributes) && attributes['spanledger.kind'] !== 'run_start');

/** Every piece of text on the spans, to search for a marker. */
export function textOf(spans) {
  return JSON.stringify(
    spans.map(({ name, attributes, events, status, links }) => [name, attributes, events, status, links]),
  );
}

/** Each span as its path of names from the root, such as 'outer > invoke_agent a > chat gpt-4o', sorted. */
export function pathsOf(spans) {
  const byId = new Map(spans.map((span) => [span.spanContext().spanId, span]));
  const pathOf = (span) => {
    const parent = byId.get(span.parentSpanContext?.spanId);
    return parent ? `${pathOf(parent)} > ${span.name}` : span.name;
  };
  return spans.map(pathOf).sort();
}
