import { countOnce } from './count-once.js';
import { groupIntoRuns } from './grouping.js';
import type { Outline } from './outline.js';
import { Run } from './run.js';
import { type ResolvedTrace, resolveBySender } from './senders.js';

/** All that has arrived of a trace, in the order of arrival. A span may be there more than once. */
export interface Trace {
  id: string;
  outlines: Outline[];
}

/** Works out all that depends on other spans, in the outlines themselves. The order of arrival has no effect. */
export function resolveTrace({ id, outlines }: Trace): ResolvedTrace {
  return resolveBySender(outlines, (part) => resolveTogether(id, part));
}

function resolveTogether(id: string, outlines: Outline[]): ResolvedTrace {
  const byId = new Map<string, Outline>();
  for (const outline of outlines) {
    const earlier = byId.get(outline.spanId);
    if (!earlier || rankOf(outline) > rankOf(earlier)) byId.set(outline.spanId, outline);
  }
  inheritTenants(byId);
  countOnce(byId);
  const spans = [...byId.values()];
  for (const span of spans) if (span.lateEndOf) endLate(byId.get(span.lateEndOf), span);
  // Another library is not at fault for knowing no tenants.
  for (const span of spans) if (span.kind && span.orgId === undefined && span.origin !== 'library') span.invalid = true;
  return { spans, runs: groupIntoRuns(spans).map((group) => new Run(id, group)) };
}

/** Of two copies of a span, our processor's counts before a raw one, and else the first. */
const rankOf = ({ origin, standsIn }: Outline): number => (standsIn ? -1 : origin === 'finished' ? 1 : 0);

/** Whether another copy of a span could ever count. One in a second file does if the first file is removed. */
export const addsTo = (copies: readonly Outline[], copy: Outline): boolean =>
  !copies.some(
    (known) => known.file === copy.file && known.standsIn === copy.standsIn && rankOf(known) >= rankOf(copy),
  );

/** A span that was given up as idle has ended after all, which a span below it tells. */
function endLate(span: Outline | undefined, end: Outline): void {
  if (span?.status !== 'incomplete' || span.orgId !== end.orgId) return;
  span.status = end.status;
  span.errorType = end.errorType;
  span.duration = Math.max(span.duration, end.endMillis - span.startMillis);
}

/** A raw span takes the tenant and the labels of the spans above it, as it would in our processor. */
function inheritTenants(byId: ReadonlyMap<string, Outline>): void {
  const settled = new Set<Outline>();
  for (const span of byId.values()) {
    const path: Outline[] = [];
    let above: Outline | undefined = span;
    for (; above && above.origin !== 'finished' && !settled.has(above); above = byId.get(above.parentId as string)) {
      settled.add(above);
      path.push(above);
    }
    for (const step of path.reverse()) {
      step.orgId ??= above?.orgId;
      if (above?.labels && step.orgId === above.orgId) step.labels = joinLabels(above.labels, step.labels);
      above = step;
    }
  }
  for (const span of settled) span.orgId ??= span.orgDefault;
}

const joinLabels = (outer: string, inner: string | undefined): string =>
  inner && inner !== outer ? JSON.stringify({ ...JSON.parse(outer), ...JSON.parse(inner) }) : outer;
