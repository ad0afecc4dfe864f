import { Spanledger } from '../../core/events/attributes.js';
import type { Activity } from './activity.js';

/** How a hash differs from that of the whole value as the application had it. */
export interface HashNotes {
  redacted?: boolean;
  partial?: boolean;
}

export function noteHash(activity: Activity, { redacted, partial }: HashNotes): void {
  if (redacted) activity.set(Spanledger.hashForm, 'redacted');
  if (!partial) return;
  activity.set(Spanledger.hashPartial, true);
  activity.run.policy.report('content_shortened', 'A context or state is too large, so its hash covers only a part');
}
