import type { TraceFormat } from './format.js';
import { fieldsOf, itemsOf, resourceSpansOf } from './plain-span.js';

/** One record of CloudWatch's log group `aws/spans`: an OTLP span with its resource, and attributes as an object. */
export const cloudWatch: TraceFormat = {
  matches: ({ spanId, startTimeUnixNano, attributes }) =>
    spanId !== undefined && startTimeUnixNano !== undefined && !Array.isArray(attributes),

  resourceSpans: (span) => [
    resourceSpansOf(fieldsOf(span.resource).attributes, [
      {
        traceId: span.traceId,
        spanId: span.spanId,
        parentSpanId: span.parentSpanId,
        name: span.name,
        start: span.startTimeUnixNano,
        end: span.endTimeUnixNano,
        attributes: span.attributes,
        status: fieldsOf(span.status).code,
        statusMessage: fieldsOf(span.status).message,
        scope: fieldsOf(span.scope).name,
        events: itemsOf(span.events).map(({ name, timeUnixNano: time, attributes }) => ({ name, time, attributes })),
      },
    ]),
  ],
};
