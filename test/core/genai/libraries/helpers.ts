import { trace } from '@opentelemetry/api';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { eventsFromOtlp } from '../../../../src/index.js';

export const MARKER = 'zq-private-7731';

export const CHAT = {
  'gen_ai.operation.name': 'chat',
  'gen_ai.provider.name': 'openai',
  'gen_ai.request.model': 'gpt-4o',
  'gen_ai.usage.input_tokens': 100,
  'gen_ai.usage.output_tokens': 10,
};
/** At $2.50 and $10 a million tokens. */
export const CHAT_USD = 0.00035;

/** Makes a span as another library would. `work` runs inside it. */
export function foreign(
  attributes,
  work = (_span) => {},
  { name = 'span', library = 'some-library', links = [] } = {},
) {
  trace.getTracer(library).startActiveSpan(name, { attributes, links }, (span) => {
    work(span);
    span.end();
  });
}

export const costsOf = (tracing) => tracing.ofType('cost.record').map(({ payload }) => payload.cost);
export const inputTokensOn = (spans) =>
  spans.reduce((sum, span) => sum + (span.attributes['gen_ai.usage.input_tokens'] ?? 0), 0);

/** The events that a reader finds in these spans. */
export const eventsIn = (spans) =>
  eventsFromOtlp(JSON.parse(Buffer.from(JsonTraceSerializer.serializeRequest(spans)).toString()));
