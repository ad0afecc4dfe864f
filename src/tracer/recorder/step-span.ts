import { Activity, type SpanOwner, type Start } from './activity.js';

/** A graph node or a named stage. It gives no event unless it is given a state change. */
export function startStep(owner: SpanOwner, start: Start & { name: string }): Activity {
  return new Activity(owner, { name: `step ${start.name}`, kind: 'step' }, start);
}
