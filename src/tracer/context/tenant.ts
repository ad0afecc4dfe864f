import { currentLabels, currentTenant, withAmbient } from './ambient.js';
import { type Binding, bindingHere, inheritsFrom } from './binding.js';

const MAX_ORG_ID_LENGTH = 256;
const INVALID_ID = ' ';

export function isOrgId(orgId: unknown): orgId is string {
  return typeof orgId === 'string' && orgId.length <= MAX_ORG_ID_LENGTH && orgId.trim() !== '' && orgId.isWellFormed();
}

/**
 * Runs `work`, and all that it starts, for one tenant. `''` clears the tenant, as if outside `withOrg`. With any other
 * id that is not valid, `undefined` included, the work has no tenant.
 */
export function withOrg<T>(id: string | undefined, work: () => T): T {
  const orgId = typeof id === 'number' ? String(id) : (id ?? INVALID_ID);
  const enteredIn = bindingHere()?.run;
  const outer = currentTenant();
  const outerLabels = outer?.orgId ? outer.outerLabels : currentLabels()?.attributes;
  const tenant = { orgId, enteredIn, outerLabels };
  if (!outer?.orgId || outer.orgId === orgId) return withAmbient({ tenant }, work);
  // Labels that were set for one tenant, such as its user, do not follow into another's work.
  return withAmbient({ tenant, labels: { attributes: outerLabels, enteredIn } }, work);
}

/** The tenant of a span that is starting. */
export function tenantFor(
  parent: Binding | undefined,
  startsRun: boolean,
  defaultOrgId: string | undefined,
): { orgId: string | undefined; scoped: boolean } {
  const scope = currentTenant();
  if (inheritsFrom(parent, scope, startsRun)) return parent;
  if (!scope || scope.orgId === '') return { orgId: defaultOrgId, scoped: false };
  return { orgId: isOrgId(scope.orgId) ? scope.orgId : undefined, scoped: true };
}
