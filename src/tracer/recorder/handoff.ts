import { Spanledger } from '../../core/events/attributes.js';
import { canonicalJson, hashJson, routeHash } from '../../core/json/hash.js';
import { sameJson } from '../../core/json/json.js';
import { sha256 } from '../../core/json/sha256.js';
import { type Snapshot, snapshot } from '../../core/json/snapshot.js';
import type { Captured, ContentCapture } from '../../core/privacy/content.js';
import { recordedRouteHash } from '../../core/privacy/hashes.js';
import { Activity, type SpanOwner, type Start } from './activity.js';
import { type HashNotes, noteHash } from './hash-notes.js';

export interface Handoff {
  from: string;
  to: string;
  /** What was handed over. It is hashed whether content is on or off. */
  context?: unknown;
  reason?: string;
}

interface HandoffStart extends Start, Handoff {
  /** Keeps the context off the span even with content on, where the framework was told to keep it out of traces. */
  hashOnly?: boolean;
}

interface Hashed extends HashNotes {
  hash: string;
  captured?: Captured;
}

const FIELD = 'handoff_context';
const NO_CONTEXT: Hashed = { hash: sha256('') };

/** `route` is for an adapter that cannot see the context. */
export function recordHandoff(owner: SpanOwner, handoff: HandoffStart, basis: 'context' | 'route' = 'context'): void {
  const { from, to, context, hashOnly } = handoff;
  const activity = new Activity(
    owner,
    { name: `handoff ${from} → ${to}`, kind: 'handoff', agentName: handoff.agentName ?? from },
    handoff,
  );
  const { content } = activity;
  const route = hashRoute(handoff, content);
  let hashed: Hashed = basis === 'route' ? { hash: route.hash } : NO_CONTEXT;
  if (basis === 'context' && context !== undefined) {
    const taken = snapshot(context);
    hashed = content?.redacts
      ? hashRedacted(taken, content, hashOnly)
      : hashWhole(taken, hashOnly ? undefined : content);
  }
  const { hash, captured, redacted, partial } = hashed;
  activity.set(Spanledger.handoffFrom, from);
  activity.set(Spanledger.handoffTo, to);
  activity.set(Spanledger.handoffHash, hash);
  activity.set(Spanledger.handoffRouteHash, route.hash);
  activity.set(Spanledger.handoffBasis, basis);
  activity.set(Spanledger.handoffPrivacy, captured ? (captured.verbatim ? 'cleartext' : 'redacted') : 'hashed');
  noteHash(activity, { redacted: redacted || route.redacted, partial });
  activity.setCaptured(Spanledger.handoffContext, captured?.text);
  activity.setCaptured(Spanledger.handoffReason, route.reason);
  activity.end({ endMillis: activity.startMillis });
}

function hashRoute({ from, to, reason }: Handoff, content: ContentCapture | undefined): Hashed & { reason?: string } {
  const text = content?.json('handoff_reason', reason);
  const original = routeHash(from, to, reason);
  const hash = content?.redacts ? recordedRouteHash(from, to, text && JSON.parse(text)) : original;
  return { hash, reason: text, redacted: hash !== original };
}

function hashWhole(taken: Snapshot, content: ContentCapture | undefined): Hashed {
  // The canonical text serves both the hash and the record.
  const canonical = typeof taken.json === 'string' ? undefined : canonicalJson(taken.json);
  const hash = sha256(canonical ?? (taken.json as string));
  return { hash, captured: content?.capture(FIELD, taken, canonical), partial: taken.cut };
}

/** Hashes just what is recorded. Beside it, the original's hash would give back what was removed. */
function hashRedacted({ json, whole, cut }: Snapshot, content: ContentCapture, hashOnly?: boolean): Hashed {
  const allowed = content.allow(FIELD, json);
  if (allowed === undefined) return { ...NO_CONTEXT, redacted: true };
  const redacted = !whole || !sameJson(allowed, json);
  if (hashOnly) return { hash: hashJson(allowed), redacted, partial: cut };
  const { text, verbatim: fitted } = content.fit(FIELD, allowed);
  const verbatim = fitted && !redacted;
  const hash = hashJson(fitted ? allowed : JSON.parse(text));
  return { hash, captured: { text, verbatim }, redacted: !verbatim, partial: cut || !fitted };
}
