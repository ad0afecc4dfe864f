import { context, createContextKey, ROOT_CONTEXT } from '@opentelemetry/api';
import type { SpanResource } from '../../core/otlp/span.js';

/** The key that SDKs and instrumentations check (trace/suppress-tracing.js in @opentelemetry/core 2.12). */
const SUPPRESSED = ROOT_CONTEXT.setValue(createContextKey('OpenTelemetry SDK Context Key SUPPRESS_TRACING'), true);
const MAX_TIMER_MILLIS = 2 ** 31 - 1;
const RESOURCE_WAIT_MILLIS = 5000;

/** Runs our own file and network work so that instrumentations make no spans of it. */
export const untraced = <Result>(work: () => Result): Result => context.with(SUPPRESSED, work);

/** A timer that does not hold the process open. */
export const backgroundTimer = (work: () => void, millis: number): NodeJS.Timeout =>
  setTimeout(() => untraced(work), Math.max(0, Math.min(millis, MAX_TIMER_MILLIS))).unref();

/** Waits for `work`, but no longer than `millis`. Never rejects. */
export function waitAtMost(work: () => unknown, millis: number, holdProcess = true): Promise<void> {
  return new Promise((resolve) => {
    const timer = backgroundTimer(resolve, millis);
    if (holdProcess) timer.ref();
    const finish = () => {
      clearTimeout(timer);
      resolve();
    };
    Promise.resolve().then(work).then(finish, finish);
  });
}

const detections = new WeakMap<SpanResource, Promise<void>>();

/** While detectors are still adding attributes to a resource: a promise for their end. A stuck one is not waited for. */
export function detection(resource: SpanResource): Promise<void> | undefined {
  if (!resource.asyncAttributesPending) return undefined;
  if (!detections.has(resource)) {
    const detect = () => resource.waitForAsyncAttributes?.();
    detections.set(resource, waitAtMost(detect, RESOURCE_WAIT_MILLIS, false));
  }
  return detections.get(resource);
}
