import { type Kind, Spanledger } from '../../core/events/attributes.js';
import { payloadProblem } from '../../core/events/validate.js';
import { snapshot } from '../../core/json/snapshot.js';
import { MAX_CONTENT_BYTES } from '../../core/privacy/content.js';
import { applyContentPolicy } from '../../core/privacy/payload-content.js';
import { fits } from '../../core/privacy/shorten.js';
import { Activity, type SpanOwner } from './activity.js';

// Room for a payload's content fields at their own limit, within one request.
const MAX_PAYLOAD_BYTES = 3 * MAX_CONTENT_BYTES;

// The kinds that a collector routes on.
const KINDS = new Map<string, Kind>([
  ['agent.handoff', 'handoff'],
  ['agent.state.change', 'state'],
  ['policy.violation', 'violation'],
  ['evaluation.result', 'evaluation'],
]);

/** Records an event from its whole payload. */
export function emitEvent(owner: SpanOwner, type: string, payload: unknown, startMillis?: number): void {
  const activity = new Activity(owner, { name: type, kind: KINDS.get(type) ?? 'event' }, { startMillis });
  const { policy, orgId } = activity.run;
  const { json, cut } = snapshot(payload);
  if (cut) policy.report('content_shortened', `Part of a payload of ${type} was too large or deep to copy`);
  let invalid = payloadProblem(type, json, policy.customEvents);
  // Nobody knows where content sits in an invalid payload, so none of it is recorded.
  if (!invalid && orgId !== undefined && !policy.switchedOff.has(type)) {
    applyContentPolicy(type, json, activity.content, policy.customEvents);
    const text = JSON.stringify(json);
    if (fits(text, MAX_PAYLOAD_BYTES)) activity.set(Spanledger.payload, text);
    else invalid = `${type}: payload: larger than ${MAX_PAYLOAD_BYTES} bytes`;
  }
  activity.set(Spanledger.eventTypes, [type]);
  activity.set(Spanledger.invalid, invalid);
  activity.end({ endMillis: activity.startMillis });
}
