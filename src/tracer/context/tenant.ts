import { trace } from '@opentelemetry/api';
import type { Kind } from '../../core/events/attributes.js';
import { currentTenant, enclosingSpan, withAmbient } from './ambient.js';
import { type Binding, bindingOf } from './binding.js';

const MAX_ORG_ID_LENGTH = 256;

export function isOrgId(orgId: unknown): orgId is string {
  return typeof orgId === 'string' && orgId.length <= MAX_ORG_ID_LENGTH && orgId.trim() !== '' && orgId.isWellFormed();
}

/** Runs `work`, and all that it starts, for one tenant. An empty id clears the tenant. */
export function withOrg<T>(orgId: string | undefined, work: () => T): T {
  const enteredIn = bindingOf(enclosingSpan()?.span ?? trace.getActiveSpan())?.run;
  return withAmbient({ tenant: { orgId: typeof orgId === 'number' ? String(orgId) : (orgId ?? ''), enteredIn } }, work);
}

/** The tenant of a span that is starting. `kind` is set only on spans of our own shape. */
export function tenantFor(
  parent: Binding | undefined,
  kind: Kind | undefined,
  defaultOrgId: string | undefined,
): { orgId: string | undefined; scoped: boolean } {
  const scope = currentTenant();
  if (parent?.run) {
    // A run keeps its tenant wherever its stream is read. Only a withOrg called from within it starts other work.
    if (!scope || !(kind === 'run' || scope.enteredIn === parent.run)) return parent;
  }
  if (!scope || scope.orgId === '') return { orgId: defaultOrgId, scoped: false };
  return { orgId: isOrgId(scope.orgId) ? scope.orgId : undefined, scoped: true };
}
