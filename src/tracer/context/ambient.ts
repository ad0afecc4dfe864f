import { AsyncLocalStorage } from 'node:async_hooks';
import type { Activity } from '../recorder/activity.js';
import { shared } from '../runtime/globals.js';

export interface TenantScope {
  /** Empty if the tenant was cleared. */
  readonly orgId: string;
  /** The run that was under way when `withOrg` was called. */
  readonly enteredIn: object | undefined;
}

interface Ambient {
  readonly tenant?: TenantScope;
  readonly activity?: Activity;
}

// One storage for both, since each one in use slows every promise on Node 20.
const storage = shared('ambient', () => new AsyncLocalStorage<Ambient>());
const finders = shared('finders', () => new Set<() => Activity | undefined>());

export function currentTenant(): TenantScope | undefined {
  return storage.getStore()?.tenant;
}

export function withAmbient<T>(change: Ambient, work: () => T): T {
  return storage.run({ ...storage.getStore(), ...change }, work);
}

/** Lets an adapter say which of its tools or nodes the calling code runs in. The finder must be quick and not throw. */
export function addActivityFinder(find: () => Activity | undefined): void {
  finders.add(find);
}

/** The innermost activity, of any framework, that the calling code runs in. */
export function currentActivity(): Activity | undefined {
  let innermost = storage.getStore()?.activity;
  for (const find of finders) {
    const found = find();
    if (found && (!innermost || found.openedAt > innermost.openedAt)) innermost = found;
  }
  return innermost;
}
