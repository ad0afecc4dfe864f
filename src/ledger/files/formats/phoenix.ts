import { isObject } from '../../../core/json/json.js';
import type { TraceFormat } from './format.js';
import { fieldsOf, resourceSpansOf } from './plain-span.js';
import { pythonSpanOf } from './python-console.js';

const MAX_KEY_LENGTH = 1000;

/** One span as Arize Phoenix exports it: Python's form, with the kind and the status beside the attributes. */
export const phoenix: TraceFormat = {
  matches: ({ context, span_kind }) => fieldsOf(context).span_id !== undefined && span_kind !== undefined,

  resourceSpans(span) {
    const attributes = { 'openinference.span.kind': span.span_kind, ...Object.fromEntries(flattened(span.attributes)) };
    const plain = { ...pythonSpanOf(span), attributes, status: span.status_code, statusMessage: span.status_message };
    return [resourceSpansOf({}, [plain])];
  },
};

/** Phoenix may nest attributes at the dots of their keys. */
function flattened(nested: unknown, prefix = ''): [string, unknown][] {
  return Object.entries(nested ?? {}).flatMap(([key, value]) => {
    const isBranch = isObject(value) || (Array.isArray(value) && value.some(isObject));
    return isBranch && prefix.length < MAX_KEY_LENGTH ? flattened(value, `${prefix}${key}.`) : [[prefix + key, value]];
  });
}
