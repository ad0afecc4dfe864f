import type { HrTime } from '@opentelemetry/api';
import type { SpanAttributes, SpanRecord } from '../events/span-record.js';
import { isObject } from '../json/json.js';

const MAX_VALUE_DEPTH = 100;
const NO_SPAN = '0'.repeat(16);
const STATUS_CODES: Record<string, number> = { STATUS_CODE_OK: 1, STATUS_CODE_ERROR: 2 };

export interface InvalidSpan {
  /** Names the field at fault. */
  reason: string;
  traceId?: string;
  spanId?: string;
}

export interface OtlpSpan extends SpanRecord {
  readonly resource: SpanAttributes;
  readonly instrumentationScope?: { name: string };
  readonly droppedAttributesCount?: number;
  /** The next two, and an event's time, are as they were sent. Only seals use them. */
  readonly kind?: unknown;
  readonly links?: unknown;
  events?: readonly { name: string; attributes: SpanAttributes; time?: unknown }[];
}

/** A malformed span costs only itself. Throws a TypeError if the request around the spans is malformed. */
export function spansFromOtlp(request: unknown, onMalformed: (span: InvalidSpan) => void): OtlpSpan[] {
  if (!isObject(request) || (request.resourceSpans === undefined && Object.keys(request).length > 0)) {
    throw new TypeError('Not an OTLP trace request: expected a parsed JSON object with resourceSpans');
  }
  const spans: OtlpSpan[] = [];
  for (const group of objects(request.resourceSpans, 'resourceSpans')) {
    const resource = readAttributes(isObject(group.resource) ? group.resource.attributes : undefined, 0);
    for (const scope of objects(group.scopeSpans, 'scopeSpans')) {
      const name = isObject(scope.scope) ? scope.scope.name : undefined;
      const library = typeof name === 'string' ? { name } : undefined;
      for (const span of objects(scope.spans, 'spans')) {
        try {
          spans.push(readSpan(span, resource, library));
        } catch (error) {
          onMalformed({ reason: (error as Error).message });
        }
      }
    }
  }
  return spans;
}

function objects(list: unknown, field: string): Record<string, unknown>[] {
  if (list === undefined || list === null) return [];
  if (Array.isArray(list) && list.every(isObject)) return list;
  throw new TypeError(`${field}: expected a list of objects`);
}

function readSpan(span: Record<string, unknown>, resource: SpanAttributes, library?: { name: string }): OtlpSpan {
  const { code, message } = isObject(span.status) ? span.status : ({} as Record<string, unknown>);
  const parentSpanId = span.parentSpanId ? readId(span.parentSpanId, 16, 'parentSpanId') : undefined;
  const { startTimeUnixNano: start, endTimeUnixNano: end } = span;
  return {
    traceId: readId(span.traceId, 32, 'traceId'),
    spanId: readId(span.spanId, 16, 'spanId'),
    parentSpanId: parentSpanId === NO_SPAN ? undefined : parentSpanId,
    name: typeof span.name === 'string' ? span.name : '',
    startTime: readTime(isUnset(start) ? (end ?? start) : start, 'startTimeUnixNano'),
    endTime: readTime(isUnset(end) ? (start ?? end) : end, 'endTimeUnixNano'),
    attributes: readAttributes(span.attributes, 0),
    status: {
      code: typeof code === 'string' ? Number(STATUS_CODES[code]) || 0 : typeof code === 'number' ? code : 0,
      message: typeof message === 'string' ? message : undefined,
    },
    resource,
    instrumentationScope: library,
    droppedAttributesCount: typeof span.droppedAttributesCount === 'number' ? span.droppedAttributesCount : undefined,
    kind: span.kind,
    links: span.links,
    events: Array.isArray(span.events) && span.events.length > 0 ? span.events.flatMap(readEvent) : undefined,
  };
}

/** A malformed event costs only itself. */
function readEvent(event: unknown): NonNullable<OtlpSpan['events']> {
  try {
    if (!isObject(event)) return [];
    return [{ name: String(event.name), attributes: readAttributes(event.attributes, 0), time: event.timeUnixNano }];
  } catch {
    return [];
  }
}

function readId(id: unknown, digits: number, field: string): string {
  if (typeof id === 'string' && id.length === digits && /^[0-9a-f]+$/i.test(id)) return id.toLowerCase();
  // Protobuf's own JSON printers write bytes in base64.
  const isBase64 = typeof id === 'string' && /^[\w+/-]{11,22}={1,2}$/.test(id);
  const hex = isBase64 ? Buffer.from(id, 'base64').toString('hex') : '';
  if (hex.length === digits) return hex;
  throw new TypeError(`${field}: expected ${digits} hex digits`);
}

/** Protobuf leaves out a zero. A span with only one of its times is taken to have no length. */
const isUnset = (nanos: unknown): boolean => !nanos || nanos === '0';

function readTime(nanos: unknown, field: string): HrTime {
  const text = typeof nanos === 'number' ? String(nanos) : nanos;
  if (typeof text !== 'string' || !/^\d{1,20}$/.test(text)) throw new TypeError(`${field}: expected nanoseconds`);
  return [Number(text.slice(0, -9)), Number(text.slice(-9))];
}

function readAttributes(list: unknown, depth: number): SpanAttributes {
  const attributes: SpanAttributes = {};
  for (const { key, value } of objects(list, 'attributes')) {
    if (typeof key === 'string' && key !== '__proto__') attributes[key] = readValue(value, depth);
  }
  return attributes;
}

function readValue(value: unknown, depth: number): unknown {
  if (!isObject(value)) return undefined;
  if (typeof value.stringValue === 'string') return value.stringValue;
  const number = value.intValue ?? value.doubleValue;
  if (typeof number === 'number' || typeof number === 'string') return Number(number);
  if (typeof value.boolValue === 'boolean') return value.boolValue;
  if (depth >= MAX_VALUE_DEPTH) throw new TypeError(`attributes: nested more than ${MAX_VALUE_DEPTH} deep`);
  if (isObject(value.arrayValue)) {
    return objects(value.arrayValue.values, 'arrayValue').map((item) => readValue(item, depth + 1) ?? null);
  }
  if (isObject(value.kvlistValue)) return readAttributes(value.kvlistValue.values, depth + 1);
  return typeof value.bytesValue === 'string' ? value.bytesValue : undefined;
}
