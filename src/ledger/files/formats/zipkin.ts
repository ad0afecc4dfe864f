import type { TraceFormat } from './format.js';
import { fieldsOf, nanosOfMicros, resourceSpansOf } from './plain-span.js';
import { readTags } from './tags.js';

/** One span of Zipkin's v2 JSON. */
export const zipkin: TraceFormat = {
  matches: ({ traceId, id, localEndpoint, timestamp, attributes, binaryAnnotations }) =>
    Boolean(traceId && id && (localEndpoint || typeof timestamp === 'number') && !attributes && !binaryAnnotations),

  resourceSpans: (span) => [
    resourceSpansOf({ 'service.name': fieldsOf(span.localEndpoint).serviceName }, [
      {
        traceId: span.traceId,
        spanId: span.id,
        parentSpanId: span.parentId,
        name: span.name,
        start: nanosOfMicros(span.timestamp),
        end: nanosOfMicros(span.timestamp, span.duration),
        ...readTags(fieldsOf(span.tags)),
      },
    ]),
  ],
};
