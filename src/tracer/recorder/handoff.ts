import { Spanledger } from '../../core/events/attributes.js';
import { canonicalJson, routeHash } from '../../core/json/hash.js';
import { sha256 } from '../../core/json/sha256.js';
import { snapshot } from '../../core/json/snapshot.js';
import { Activity, type SpanOwner, type Start } from './activity.js';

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

/** `route` is for an adapter that cannot see the context. */
export function recordHandoff(owner: SpanOwner, handoff: HandoffStart, basis: 'context' | 'route' = 'context'): void {
  const { from, to, context, reason } = handoff;
  const activity = new Activity(
    owner,
    { name: `handoff ${from} → ${to}`, kind: 'handoff', agentName: handoff.agentName ?? from },
    handoff,
  );
  const route = routeHash(from, to, reason);
  let hash = basis === 'route' ? route : sha256('');
  let privacy = 'hashed';
  if (basis === 'context' && context !== undefined) {
    const taken = snapshot(context);
    // The canonical text serves both the hash and the record.
    const canonical = typeof taken.json === 'string' ? undefined : canonicalJson(taken.json);
    hash = sha256(canonical ?? (taken.json as string));
    const captured = handoff.hashOnly ? undefined : activity.content?.capture('handoff_context', taken, canonical);
    activity.setCaptured(Spanledger.handoffContext, captured?.text);
    if (captured) privacy = captured.verbatim ? 'cleartext' : 'redacted';
  }
  activity.set(Spanledger.handoffFrom, from);
  activity.set(Spanledger.handoffTo, to);
  activity.set(Spanledger.handoffHash, hash);
  activity.set(Spanledger.handoffRouteHash, route);
  activity.set(Spanledger.handoffBasis, basis);
  activity.set(Spanledger.handoffPrivacy, privacy);
  activity.setContent(Spanledger.handoffReason, reason);
  activity.end({ endMillis: activity.startMillis });
}
