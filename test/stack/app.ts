import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { expect } from 'vitest';
import { AgentEventProcessor, createRecorder, OtlpExporter, withOrg } from '../../src/index.js';
import { ModelSpan } from '../../src/tracer/recorder/model-span.js';
import { Source } from '../../src/tracer/recorder/source.js';
import type { startStack } from './servers.mjs';

export type Stack = Awaited<ReturnType<typeof startStack>>;

export const PRICES = { 'desk-model': { input: 2, output: 10 } };

/** Another library's span of a call that costs $0.0003. */
export const CHAT = {
  'gen_ai.operation.name': 'chat',
  'gen_ai.request.model': 'desk-model',
  'gen_ai.usage.input_tokens': 100,
  'gen_ai.usage.output_tokens': 10,
};

/** An application that exports to the stack and remembers the events and spans that it made. */
export function startApp(stack, { protocol, ...options } = {}) {
  const processor = new AgentEventProcessor({
    multiTenant: true,
    prices: PRICES,
    exporter: new OtlpExporter({ url: stack.otlpUrl, protocol, spoolDir: mkdtempSync(join(stack.dir, 'spool-')) }),
    ...options,
  });
  const events = [];
  processor.on('*', (event) => events.push(event));
  const memory = new InMemorySpanExporter();
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'support-desk' }),
    spanProcessors: [processor, new SimpleSpanProcessor(memory)],
  });
  const recorder = createRecorder({ framework: 'manual', provider: 'openai', tracerProvider: provider });

  return {
    events,
    provider,
    recorder,
    startCall: (call = {}) =>
      new ModelSpan(new Source({ framework: 'adapter', tracerProvider: provider }), { model: 'desk-model', ...call }),
    spans: () => memory.getFinishedSpans(),
    run: (orgId, { input = 'Where is my order?', violation = false } = {}) =>
      withOrg(orgId, () =>
        recorder.agent({ name: 'triage', input }, async () => {
          recorder.modelCall({
            model: 'desk-model',
            usage: { inputTokens: 100, outputTokens: 10 },
            latencyMillis: 700,
          });
          recorder.toolCall({ name: 'find_order', input: { id: 7 }, output: 'shipped' });
          recorder.handoff({ from: 'triage', to: 'billing', context: { id: 7 } });
          if (violation) {
            recorder.emit('policy.violation', {
              violation: { type: 'safety', root_cause: 'Refund over the limit', remediation: 'Blocked', details: {} },
            });
          }
          return 'It has shipped.';
        }),
      ),
    async deliver() {
      expect(await processor.flush({ timeoutMillis: 90_000 })).toMatchObject({ pending: 0, dropped: 0 });
    },
  };
}
