import { type Kind, Ledger } from '../events/attributes.js';
import { toJson } from '../events/snapshot.js';
import { payloadProblem } from '../events/validate.js';
import { Activity, type Origin } from './activity.js';
import { MAX_CONTENT_BYTES } from './content.js';
import { applyContentPolicy } from './payload-content.js';
import { fits } from './shorten.js';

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
export function emitEvent(origin: Origin, type: string, payload: unknown, startMillis?: number): void {
  const activity = new Activity(origin, { name: type, kind: KINDS.get(type) ?? 'event' }, { startMillis });
  const { policy, orgId } = activity.run;
  const json = toJson(payload);
  let invalid = payloadProblem(type, json, policy.customEvents);
  // Nobody knows where content sits in an invalid payload, so none of it is recorded.
  if (!invalid && orgId !== undefined && !policy.switchedOff.has(type)) {
    applyContentPolicy(type, json, activity.content);
    const text = JSON.stringify(json);
    if (fits(text, MAX_PAYLOAD_BYTES)) activity.set(Ledger.payload, text);
    else invalid = `${type}: payload: larger than ${MAX_PAYLOAD_BYTES} bytes`;
  }
  activity.set(Ledger.eventTypes, [type]);
  activity.set(Ledger.invalid, invalid);
  activity.end({ endMillis: activity.startMillis });
}
