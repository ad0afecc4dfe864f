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
    const newName = RENAMED.get(name);
    const isTaken = newName !== undefined && Object.keys(json[newName] ?? {}).length > 0;
    return [isTaken ? name : (newName ?? name), respelled(value, depth + 1)];
  });
  // A printer that knows both names may give an empty list for the one that is not used.
  return Object.fromEntries(fields.filter(([, value]) => !Array.isArray(value) || value.length > 0));
}
