// Anyone can write any id into a span. So what a tenant's token sent is resolved with that tenant's spans alone, and
// can never repeat, replace, adopt or sum up another's.
import type { Outline } from './outline.js';
import type { Run } from './run.js';

export interface ResolvedTrace {
  /** Each span once, and each call charged to one of them. */
  spans: Outline[];
  runs: Run[];
}

/** Resolves a trace in parts: one for each tenant whose token sent some of it, and one for the rest. */
export function resolveBySender(outlines: Outline[], resolve: (part: Outline[]) => ResolvedTrace): ResolvedTrace {
  const parts = new Map<string | undefined, Outline[]>();
  for (const { sender } of outlines) if (sender !== undefined) parts.set(sender, []);
  if (parts.size === 0) return resolve(outlines);

  const trusted = resolve(outlines.filter(({ sender }) => sender === undefined).map((outline) => ({ ...outline })));
  const tenants = tenantsOf(trusted);
  for (const outline of outlines) {
    const orgId = outline.sender ?? tenants.get(outline.spanId);
    parts.get(orgId)?.push(Object.assign(outline, { orgId }));
  }
  const isLeft = ({ spanId }: Outline): boolean => !parts.has(tenants.get(spanId));
  const all = [
    { spans: trusted.spans.filter(isLeft), runs: trusted.runs.filter(({ head }) => isLeft(head)) },
    ...Array.from(parts.values(), resolve),
  ];
  return { spans: all.flatMap(({ spans }) => spans), runs: all.flatMap(({ runs }) => runs) };
}

/** By span id. An ordinary span has the tenant of its run. */
function tenantsOf({ spans, runs }: ResolvedTrace): Map<string, string | undefined> {
  const tenants = new Map(spans.map(({ spanId, orgId }) => [spanId, orgId]));
  for (const { head, members } of runs)
    for (const { spanId, orgId } of members) tenants.set(spanId, orgId ?? head.orgId);
  return tenants;
}
