import { Activity, type Origin, type Start } from './activity.js';

/** A graph node or a named stage. It gives no event unless it is given a state change. */
export function startStep(origin: Origin, start: Start & { name: string }): Activity {
  return new Activity(origin, { name: `step ${start.name}`, kind: 'step' }, start);
}
