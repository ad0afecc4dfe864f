import type { Fields, TraceFormat } from './format.js';
import { fieldsOf, itemsOf, nanosOfIso, type PlainSpan, resourceSpansOf } from './plain-span.js';

/** One span as Python's `ConsoleSpanExporter` and `span.to_json()` write it. */
export const pythonConsole: TraceFormat = {
  matches: ({ context }) => fieldsOf(context).span_id !== undefined,

  resourceSpans(span) {
    const resource = fieldsOf(span.resource);
    return [resourceSpansOf(resource.attributes ?? resource, [pythonSpanOf(span)])];
  },
};

export function pythonSpanOf(span: Fields): PlainSpan {
  const [context, status] = [fieldsOf(span.context), fieldsOf(span.status)];
  return {
    traceId: context.trace_id,
    spanId: context.span_id,
    parentSpanId: span.parent_id,
    name: span.name,
    start: nanosOfIso(span.start_time),
    end: nanosOfIso(span.end_time),
    attributes: span.attributes,
    status: status.status_code,
    statusMessage: status.description,
    events: itemsOf(span.events).map(({ name, timestamp, attributes }) => ({
      name,
      time: nanosOfIso(timestamp),
      attributes,
    })),
  };
}
