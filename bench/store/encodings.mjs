import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';

const timeOf = (millis) => [Math.floor(millis / 1000), Math.floor((millis % 1000) * 1000) * 1000];
const nanosOf = (millis) =>
  timeOf(millis)
    .map((part) => String(part).padStart(9, '0'))
    .join('');

function anyValue(value) {
  if (Array.isArray(value)) return `{"arrayValue":{"values":[${value.map(anyValue)}]}}`;
  const type = typeof value === 'string' ? 'string' : Number.isInteger(value) ? 'int' : 'double';
  return `{"${type}Value":${JSON.stringify(value)}}`;
}

const keyValues = (attributes, except = {}) =>
  Object.keys(attributes)
    .filter((key) => attributes[key] !== undefined && !(key in except))
    .map((key) => `{"key":"${key}","value":${anyValue(attributes[key])}}`);

/** By hand, since the stock serialiser would take as much CPU as the server that is being measured. */
function json(spans) {
  const texts = spans.map(({ sample, own, traceId, spanId, parentId, start, end }) => {
    sample.shared ??= keyValues(sample.attributes, own).join();
    const ids = `"traceId":"${traceId}","spanId":"${spanId}"${parentId ? `,"parentSpanId":"${parentId}"` : ''}`;
    const times = `"startTimeUnixNano":"${nanosOf(start)}","endTimeUnixNano":"${nanosOf(end)}"`;
    const attributes = [sample.shared, ...keyValues(own)];
    return `{${ids},"name":"${sample.name}","kind":1,${times},"attributes":[${attributes}],"status":{"code":0}}`;
  });
  const resource = `{"attributes":[${keyValues(spans[0].sample.resource.attributes)}]}`;
  return `{"resourceSpans":[{"resource":${resource},"scopeSpans":[{"scope":{"name":"spanledger"},"spans":[${texts}]}]}]}`;
}

function protobuf(spans) {
  return ProtobufTraceSerializer.serializeRequest(
    spans.map(({ sample: { name, attributes, resource, instrumentationScope }, own, traceId, ...span }) => ({
      ...{ name, resource, instrumentationScope, kind: 0, status: { code: 0 }, events: [], links: [] },
      attributes: { ...attributes, ...own },
      spanContext: () => ({ traceId, spanId: span.spanId, traceFlags: 1 }),
      parentSpanContext: span.parentId && { traceId, spanId: span.parentId, traceFlags: 1 },
      startTime: timeOf(span.start),
      endTime: timeOf(span.end),
    })),
  );
}

export const ENCODINGS = {
  json: { contentType: 'application/json', encode: json },
  protobuf: { contentType: 'application/x-protobuf', encode: protobuf },
};
