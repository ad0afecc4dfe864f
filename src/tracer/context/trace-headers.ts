import { isSpanContextValid, type Span, TraceFlags } from '@opentelemetry/api';

/** The W3C headers that put a remote agent's run under a span. One that we record counts as sampled, whatever the sampler said. */
export function traceHeaders(span: Span): Record<string, string> | undefined {
  const context = span.spanContext();
  if (!isSpanContextValid(context)) return undefined;
  const flags = context.traceFlags | (span.isRecording() ? TraceFlags.SAMPLED : 0);
  const traceparent = `00-${context.traceId}-${context.spanId}-${flags.toString(16).padStart(2, '0')}`;
  const tracestate = context.traceState?.serialize();
  return tracestate ? { traceparent, tracestate } : { traceparent };
}
