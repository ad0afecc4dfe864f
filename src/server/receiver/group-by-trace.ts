import type { RequestJson } from '../../ledger/files/edit-spans.js';

/**
 * Puts the spans of each trace together, in their order. gzip looks back only some 25 spans, so where many runs go on
 * at once this makes the record a quarter smaller.
 */
export function groupByTrace({ resourceSpans }: RequestJson): void {
  for (const scope of (resourceSpans ?? []).flatMap(({ scopeSpans }) => scopeSpans ?? [])) {
    const traces = new Map<unknown, NonNullable<typeof scope.spans>>();
    for (const span of scope.spans ?? []) {
      if (!traces.get(span.traceId)?.push(span)) traces.set(span.traceId, [span]);
    }
    scope.spans &&= [...traces.values()].flat();
  }
}
