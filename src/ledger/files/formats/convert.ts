import { isObject, parseOrKeep } from '../../../core/json/json.js';
import { cloudWatch } from './cloudwatch.js';
import type { Fields } from './format.js';
import { jaeger } from './jaeger.js';
import { isCurrentOtlp, otlpDialect } from './otlp.js';
import { phoenix } from './phoenix.js';
import { pythonConsole } from './python-console.js';
import { nameOfJson } from './unread.js';
import { zipkin } from './zipkin.js';

const FORMATS = [otlpDialect, jaeger, cloudWatch, phoenix, pythonConsole, zipkin];
/** The keys under which APIs and log exports put what they return. */
const WRAPPERS = ['data', 'result', 'results', 'trace', 'traces', 'spans', 'events', 'logEvents', 'raw_otel_json'];
/** A log record's text, and a cell of CloudWatch Logs Insights. */
const TEXT_WRAPPERS = ['@message', 'message', 'value'];
const MAX_WRAPPERS = 8;
/** Exporters may write every signal to one file. */
const OTHER_SIGNAL = /^(resource_?(metrics|logs|profiles)|severity_?number|observed_?time_?unix_?nano)$/i;
const MAX_KEYS_NAMED = 5;

export interface Converted {
  /** An OTLP JSON request: the value itself, if it was one. */
  request: unknown;
  /** The first part that is in no format that is read. `known` if its format has a name. */
  unread?: { message: string; known: boolean };
}

interface Found extends Pick<Converted, 'unread'> {
  groups: unknown[][];
}

/** Gathers the spans of a JSON value in any format that is read, through lists and wrappers. */
export function toOtlp(json: unknown): Converted {
  if (isObject(json) && isCurrentOtlp(json)) return { request: json };
  const found: Found = { groups: [] };
  gather(json, found, 0);
  return { request: { resourceSpans: found.groups.flat() }, unread: found.unread };
}

function gather(json: unknown, found: Found, depth: number): void {
  if (depth > MAX_WRAPPERS) found.unread ??= unknown('lists or objects nested deeply');
  else if (Array.isArray(json)) for (const item of json) gather(item, found, depth + 1);
  else if (isObject(json)) gatherObject(json, found, depth);
  else found.unread ??= unknown(json === null ? 'null' : `a JSON ${typeof json}`);
}

function gatherObject(json: Fields, found: Found, depth: number): void {
  const format = FORMATS.find(({ matches }) => matches(json));
  if (format) {
    found.groups.push(format.resourceSpans(json));
    return;
  }
  const keys = Object.keys(json);
  const isOtherCell = typeof json.field === 'string' && json.field !== '@message';
  if (keys.length === 0 || isOtherCell || keys.some((key) => OTHER_SIGNAL.test(key))) return;

  const name = nameOfJson(json);
  const inner = contentOf(json);
  // Jaeger's answer has the key `errors` even when it has traces.
  if (inner && (!name || 'errors' in json)) gather(inner, found, depth + 1);
  else found.unread ??= name ? { message: `This is ${name}; that format is not read`, known: true } : withKeys(keys);
}

function contentOf(json: Fields): unknown {
  const texts = TEXT_WRAPPERS.map((key) => (typeof json[key] === 'string' ? parseOrKeep(json[key]) : json[key]));
  return [...WRAPPERS.map((key) => json[key]), ...texts].find((value) => typeof value === 'object' && value !== null);
}

function withKeys(keys: string[]): Converted['unread'] {
  // A key that is prose may be content.
  const names = keys.filter((key) => /^[@\w.-]{1,40}$/.test(key)).slice(0, MAX_KEYS_NAMED);
  return unknown(names.length > 0 ? `a JSON object with ${names.join(', ')}` : 'a JSON object');
}

const unknown = (found: string): Converted['unread'] => ({
  message: `Not an OTLP trace request with resourceSpans, nor another trace format that is read: found ${found}`,
  known: false,
});
