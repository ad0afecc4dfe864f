import { isObject } from '../../../core/json/json.js';
import type { Fields, TraceFormat } from './format.js';

const MAX_DEPTH = 500;
/** The names that OTLP had before its version 0.15. */
const RENAMED: ReadonlyMap<string, string> = new Map([
  ['instrumentationLibrarySpans', 'scopeSpans'],
  ['instrumentationLibrary', 'scope'],
]);

/** An OTLP request as protobuf's own JSON printers, Tempo and early releases spell it. */
export const otlpDialect: TraceFormat = {
  matches: (json) => (json.resourceSpans ?? json.resource_spans ?? json.batches) !== undefined,

  resourceSpans({ resourceSpans, resource_spans, batches }) {
    const groups = resourceSpans ?? resource_spans ?? batches;
    if (!Array.isArray(groups)) throw new TypeError('resourceSpans: expected a list of objects');
    return respelled(groups, 0) as unknown[];
  },
};

/** Whether a request needs no respelling. */
export function isCurrentOtlp({ resourceSpans }: Fields): boolean {
  const isOld = (group: Fields | null) =>
    group?.scope_spans ?? group?.instrumentationLibrarySpans ?? group?.instrumentation_library_spans;
  return resourceSpans !== undefined && !(Array.isArray(resourceSpans) && resourceSpans.some(isOld));
}

/** Every key in OTLP JSON is a field's name: an attribute's own key is a value. */
function respelled(json: unknown, depth: number): unknown {
  if (depth > MAX_DEPTH) throw new RangeError(`JSON nested more than ${MAX_DEPTH} deep`);
  if (Array.isArray(json)) return json.map((item) => respelled(item, depth + 1));
  if (!isObject(json)) return json;
  const fields = Object.entries(json).map(([key, value]) => {
    const name = key.replace(/_([a-z])/g, (_, letter: string) => letter.toUpperCase());
    return [RENAMED.get(name) ?? name, respelled(value, depth + 1)];
  });
  return Object.fromEntries(fields);
}
