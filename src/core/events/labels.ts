import { LABEL_PREFIX } from './attributes.js';
import type { SpanAttributes } from './span-record.js';

/** A span's labels by key, or undefined if it has none. */
export function labelsOf(attributes: SpanAttributes): Record<string, string> | undefined {
  const labels: [string, string][] = [];
  for (const key in attributes) {
    if (!key.startsWith(LABEL_PREFIX) || attributes[key] === undefined) continue;
    labels.push([key.slice(LABEL_PREFIX.length), String(attributes[key])]);
  }
  return labels.length > 0 ? Object.fromEntries(labels) : undefined;
}
