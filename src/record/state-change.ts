import { Ledger } from '../events/attributes.js';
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
  if (activity.content) activity.setContent(Ledger.statePatch, change.patch?.());
}

export function recordStateChange(origin: Origin, change: Start & StateChange): Activity {
  const activity = new Activity(origin, { name: change.tag ? `state ${change.tag}` : 'state', kind: 'state' }, change);
  setStateChange(activity, change);
  activity.end({ endMillis: activity.startMillis });
  return activity;
}
