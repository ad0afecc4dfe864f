import { Ledger } from '../events/attributes.js';
import { snapshot } from '../events/snapshot.js';
import { Activity, type Origin, type Start } from './activity.js';
import type { Captured, ContentCapture } from './content.js';

export interface StateChange {
  /** Default: `internal`. */
  type?: 'internal' | 'ephemeral';
  beforeHash: string;
  afterHash: string;
  tag?: string;
  /** Tells apart threads that share an id, such as those of two servers. */
  scope?: string;
  /** In place of `patch`, for a caller that applies the content policy to whole states and compares those. */
  capturePatch?: (content: ContentCapture) => Captured | undefined;
  /** Makes the JSON Patch. It is called only with content on. */
  patch?: () => unknown;
}

/** Puts the change on an open step, which saves a span. */
export function setStateChange(activity: Activity, change: StateChange): void {
  activity.set(Ledger.stateType, change.type);
  activity.set(Ledger.stateBefore, change.beforeHash);
  activity.set(Ledger.stateAfter, change.afterHash);
  activity.set(Ledger.stateTag, change.tag);
  activity.set(Ledger.stateScope, change.scope);
  const { content } = activity;
  if (!content || activity.ended) return;
  const patch = change.patch?.();
  const captured =
    patch === undefined ? change.capturePatch?.(content) : content.capture('state_patch', snapshot(patch));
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
