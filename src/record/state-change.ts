import { Ledger } from '../events/attributes.js';
import { snapshot } from '../events/snapshot.js';
import { Activity, type Origin, type Start } from './activity.js';

export interface StateChange {
  /** Default: `internal`. */
  type?: 'internal' | 'ephemeral';
  beforeHash: string;
  afterHash: string;
  tag?: string;
  /** Makes the JSON Patch. It is called only with content on. */
  patch?: () => unknown;
}

/** Puts the change on an open step, which saves a span. */
export function setStateChange(activity: Activity, change: StateChange): void {
  activity.set(Ledger.stateType, change.type);
  activity.set(Ledger.stateBefore, change.beforeHash);
  activity.set(Ledger.stateAfter, change.afterHash);
  activity.set(Ledger.stateTag, change.tag);
  const patch = activity.content && !activity.ended ? change.patch?.() : undefined;
  if (patch === undefined) return;
  const captured = activity.content?.capture('state_patch', snapshot(patch));
  activity.setCaptured(Ledger.statePatch, captured?.text);
  // Replaying a redacted or shortened patch gives another hash, which must not look like tampering.
  if (captured && !captured.verbatim) activity.set(Ledger.statePatchAltered, true);
}

export function recordStateChange(origin: Origin, change: Start & StateChange): Activity {
  const activity = new Activity(origin, { name: change.tag ? `state ${change.tag}` : 'state', kind: 'state' }, change);
  setStateChange(activity, change);
  activity.end({ endMillis: activity.startMillis });
  return activity;
}
