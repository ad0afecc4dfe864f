import { Spanledger } from '../../core/events/attributes.js';
import type { Captured, ContentCapture } from '../../core/privacy/content.js';
import { Activity, type SpanOwner, type Start } from './activity.js';
import { type HashNotes, noteHash } from './hash-notes.js';

/** The `field` under which `redact` is shown a whole state. */
export const STATE_FIELD = 'state_patch';

/** What is recorded of one state. */
export interface StateHash extends HashNotes {
  hash: string;
}

export interface StateStep {
  before: StateHash;
  after: StateHash;
  /** The JSON Patch between the two. */
  patch?: Captured;
}

export interface StateChange {
  /** Default: `internal`. */
  type?: 'internal' | 'ephemeral';
  tag?: string;
  /** Tells apart threads that share an id, such as those of two servers. */
  scope?: string;
  /** Called once, with the span's content policy, since a state that is redacted is hashed in that form. */
  describe(content: ContentCapture | undefined): StateStep;
}

/** Puts the change on an open step, which saves a span. */
export function setStateChange(activity: Activity, change: StateChange): void {
  const { before, after, patch } = change.describe(activity.content);
  activity.set(Spanledger.stateType, change.type);
  activity.set(Spanledger.stateBefore, before.hash);
  activity.set(Spanledger.stateAfter, after.hash);
  activity.set(Spanledger.stateTag, change.tag);
  activity.set(Spanledger.stateScope, change.scope);
  noteHash(activity, { redacted: before.redacted || after.redacted, partial: before.partial || after.partial });
  activity.setCaptured(Spanledger.statePatch, patch?.text);
  // Replaying a shortened patch gives another hash, which must not look like tampering.
  if (patch && !patch.verbatim) activity.set(Spanledger.statePatchAltered, true);
}

export function recordStateChange(owner: SpanOwner, change: Start & StateChange): Activity {
  const activity = new Activity(owner, { name: change.tag ? `state ${change.tag}` : 'state', kind: 'state' }, change);
  setStateChange(activity, change);
  activity.end({ endMillis: activity.startMillis });
  return activity;
}
