import { trace } from '@opentelemetry/api';
import { currentTenant } from '../../tracer/context/ambient.js';
import { bindingOf } from '../../tracer/context/binding.js';
import { withOrg } from '../../tracer/context/tenant.js';
import { type Placement, placeHere } from '../../tracer/recorder/activity.js';

export interface ThreadKey {
  threadId: string;
  /** Default: the tenant of the current `withOrg`. */
  orgId?: string;
  /** Tells apart servers or rooms whose thread ids may collide. */
  scope?: string;
}

/** The key with its tenant filled in and its absent parts left out. */
export function resolveKey(key: ThreadKey): Readonly<ThreadKey> {
  const { threadId, orgId = currentTenant()?.orgId, scope } = key ?? {};
  if (typeof threadId !== 'string' || [orgId, scope].some((part) => part !== undefined && typeof part !== 'string')) {
    throw new TypeError('A thread key is { threadId, orgId?, scope? }, all strings');
  }
  return Object.freeze({ threadId, ...(orgId && { orgId }), ...(scope && { scope }) });
}

export function idOf({ orgId, scope, threadId }: ThreadKey): string {
  return JSON.stringify([orgId, scope, threadId]);
}

/** Runs `record` for the key's tenant, whoever the caller is, and tells it where its span goes. */
export function recordFor<T>({ orgId }: ThreadKey, isAgent: boolean, record: (placement: Placement) => T): T {
  let placement = placeHere(isAgent);
  const above = trace.getSpan(placement.context);
  const binding = bindingOf(above);
  // A span inside a run takes that run's tenant, so another tenant's run can only be linked to.
  if (above && binding?.run && binding.orgId !== orgId && (binding.scoped || orgId !== undefined)) {
    placement = { context: trace.deleteSpan(placement.context), links: [{ context: above.spanContext() }] };
  }
  return (currentTenant()?.orgId || undefined) === orgId
    ? record(placement)
    : withOrg(orgId ?? '', () => record(placement));
}
