import type { Fields, TraceFormat } from './format.js';
import { fieldsOf, itemsOf, nanosOfMicros, type PlainSpan, resourceSpansOf } from './plain-span.js';
import { readTags } from './tags.js';

/** One trace of Jaeger's "Download JSON", and of its `/api/traces`. */
export const jaeger: TraceFormat = {
  matches: ({ spans, traceID, processes }) => Array.isArray(spans) && (traceID ?? processes) !== undefined,

  resourceSpans({ spans, processes }) {
    const byProcess = new Map<unknown, PlainSpan[]>();
    for (const span of itemsOf(spans)) {
      const process = span.process ?? fieldsOf(processes)[span.processID as string];
      if (!byProcess.has(process)) byProcess.set(process, []);
      byProcess.get(process)?.push(spanOf(span));
    }
    return Array.from(byProcess, ([process, own]) => {
      const { serviceName, tags } = fieldsOf(process);
      return resourceSpansOf({ 'service.name': serviceName, ...tagsOf(tags) }, own);
    });
  },
};

function spanOf(span: Fields): PlainSpan {
  // OTLP's links become references too.
  const parent = itemsOf(span.references).find(
    ({ refType, traceID }) => refType === 'CHILD_OF' && traceID === span.traceID,
  );
  return {
    traceId: span.traceID,
    spanId: span.spanID,
    parentSpanId: parent?.spanID ?? span.parentSpanID,
    name: span.operationName,
    start: nanosOfMicros(span.startTime),
    end: nanosOfMicros(span.startTime, span.duration),
    ...readTags(tagsOf(span.tags)),
    events: itemsOf(span.logs).map(({ timestamp, fields }) => {
      const { event = 'log', ...attributes } = tagsOf(fields);
      return { name: event, time: nanosOfMicros(timestamp), attributes };
    }),
  };
}

const tagsOf = (list: unknown): Fields => Object.fromEntries(itemsOf(list).map(({ key, value }) => [key, value]));
