import { performance } from 'node:perf_hooks';
import type { HrTime } from '@opentelemetry/api';

const MAX_DRIFT_MILLIS = 50;
let origin = Date.now() - performance.now();

/** Unix time in fractional milliseconds. The SDK's own clock ticks in whole ones, too coarse to order events. */
export function nowMillis(): number {
  const elapsed = performance.now();
  const drift = Date.now() - (origin + elapsed);
  // Never behind the wall clock, which runs on while a serverless instance is frozen. Back only if that was reset.
  if (drift > 0 || drift < -MAX_DRIFT_MILLIS) origin += drift;
  return origin + elapsed;
}

export function toHrTime(millis: number): HrTime {
  const seconds = Math.floor(millis / 1000);
  return [seconds, Math.min(Math.round((millis - seconds * 1000) * 1000), 999_999) * 1000];
}
