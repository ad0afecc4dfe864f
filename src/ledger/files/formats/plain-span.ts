import { isObject } from '../../../core/json/json.js';
import type { Fields } from './format.js';

const MAX_DEPTH = 50;
const STATUS_CODES: Record<string, number> = { OK: 1, ERROR: 2 };
const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:?\d\d)?$/;

/** A span as most formats but OTLP have it, with attributes as one object. */
export interface PlainSpan {
  traceId: unknown;
  spanId: unknown;
  parentSpanId: unknown;
  name: unknown;
  /** Unix nanoseconds. */
  start: unknown;
  end: unknown;
  attributes: unknown;
  /** Such as `ERROR`. */
  status: unknown;
  statusMessage: unknown;
  scope?: unknown;
  events?: { name: unknown; time: unknown; attributes: unknown }[];
}

export const fieldsOf = (value: unknown): Fields => (isObject(value) ? value : {});
export const itemsOf = (list: unknown): Fields[] => (Array.isArray(list) ? list.map(fieldsOf) : []);

/** One item of OTLP's `resourceSpans`. */
export function resourceSpansOf(resource: unknown, spans: PlainSpan[]): object {
  return {
    resource: { attributes: keyValuesOf(resource) },
    scopeSpans: spans.map((span) => ({ scope: { name: span.scope }, spans: [spanOf(span)] })),
  };
}

function spanOf(span: PlainSpan): object {
  const status = typeof span.status === 'string' ? span.status.toUpperCase().replace('STATUS_CODE_', '') : '';
  return {
    traceId: idOf(span.traceId, 32),
    spanId: idOf(span.spanId, 16),
    parentSpanId: idOf(span.parentSpanId, 16),
    name: span.name,
    startTimeUnixNano: span.start,
    endTimeUnixNano: span.end,
    attributes: keyValuesOf(span.attributes),
    status: { code: STATUS_CODES[status], message: span.statusMessage || undefined },
    events: span.events?.map(({ name, time, attributes }) => ({
      name,
      timeUnixNano: time,
      attributes: keyValuesOf(attributes),
    })),
  };
}

/** Python writes `0x` first. Jaeger and Zipkin leave out leading zeros. */
function idOf(id: unknown, digits: number): unknown {
  const hex = typeof id === 'string' ? /^(?:0x)?([0-9a-f]+)$/i.exec(id)?.[1] : undefined;
  return hex?.padStart(digits, '0') ?? id ?? undefined;
}

function keyValuesOf(attributes: unknown, depth = 0): object[] {
  return Object.entries(fieldsOf(attributes)).map(([key, value]) => ({ key, value: anyValueOf(value, depth) }));
}

/** A value as OTLP JSON's `AnyValue`. */
export function anyValueOf(value: unknown, depth = 0): object {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number') return Number.isSafeInteger(value) ? { intValue: value } : { doubleValue: value };
  if (depth >= MAX_DEPTH) throw new RangeError(`attributes: nested more than ${MAX_DEPTH} deep`);
  if (Array.isArray(value)) return { arrayValue: { values: value.map((item) => anyValueOf(item, depth + 1)) } };
  return isObject(value) ? { kvlistValue: { values: keyValuesOf(value, depth + 1) } } : {};
}

export function nanosOfMicros(micros: unknown, later: unknown = 0): string {
  return `${Math.round(Number(micros ?? Number.NaN) + Number(later))}000`;
}

/** A time without a zone is UTC. */
export function nanosOfIso(time: unknown): string | undefined {
  if (time === undefined || time === null) return undefined;
  const [, day, clock, fraction = '', zone = 'Z'] = (typeof time === 'string' && ISO_TIME.exec(time)) || [];
  return `${Date.parse(`${day}T${clock}${zone}`) / 1000}${fraction.padEnd(9, '0')}`;
}
