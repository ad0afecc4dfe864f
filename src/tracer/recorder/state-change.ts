import { Spanledger } from '../../core/events/attributes.js';
import type { Captured, ContentCapture } from '../../core/privacy/content.js';
import { Activity, type SpanOwner, type Start } from './activity.js';

export interface StateChange {
  /** Default: `internal`. */
  type?: 'internal' | 'ephemeral';
  beforeHash: string;
  afterHash: string;
  tag?: string;
  /** Tells apart threads that share an id, such as those of two servers. */
  scope?: string;
  /** Makes the JSON Patch, under the content policy. It is called only with content on. */
  capturePatch?: (content: ContentCapture) => Captured | undefined;
}

/** Puts the change on an open step, which saves a span. */
export function setStateChange(activity: Activity, change: StateChange): void {
  activity.set(Spanledger.stateType, change.type);
  activity.set(Spanledger.stateBefore, change.beforeHash);
  activity.set(Spanledger.stateAfter, change.afterHash);
  activity.set(Spanledger.stateTag, change.tag);
  activity.set(Spanledger.stateScope, change.scope);
  const { content } = activity;
  if (!content || activity.ended) return;
  const captured = change.capturePatch?.(content);
  activity.setCaptured(Spanledger.statePatch, captured?.text);
  // Replaying a redacted or shortened patch gives another hash, which must not look like tampering.
  if (captured && !captured.verbatim) activity.set(Spanledger.statePatchAltered, true);
}

export function recordStateChange(owner: SpanOwner, change: Start & StateChange): Activity {
  const activity = new Activity(owner, { name: change.tag ? `state ${change.tag}` : 'state', kind: 'state' }, change);
  setStateChange(activity, change);
  activity.end({ endMillis: activity.startMillis });
  return activity;
}
