import type { Batch } from './batch-queue.js';
import type { Failure } from './send-result.js';

/** A request costs as much CPU as a hundred spans, so spans that are safe on disk share one for this long. */
const PACE_MILLIS = 1000;
const FIRST_RETRY_MILLIS = 100;
const MAX_PAUSE_MILLIS = 5000;
const MAX_PAUSE_IN_FLUSH_MILLIS = 1000;
const MAX_BATCH_DELAY_MILLIS = 30_000;

const backOff = (failures: number, maxMillis: number): number =>
  Math.min(maxMillis, FIRST_RETRY_MILLIS * 2 ** (failures - 1)) * (0.5 + Math.random() / 2);

/** When the next request may start. Times are on the `performance.now()` clock. */
export class SendTiming {
  failuresInARow = 0;
  /** Our own back-off, which a flush cuts short. */
  pausedUntil = 0;
  /** The receiver's `Retry-After`, which nothing does. */
  throttledUntil = 0;
  pacedUntil = 0;

  delayOf(batch: Batch, paced: boolean | undefined): number {
    const pacedUntil = paced ? this.pacedUntil : 0;
    return Math.max(batch.dueAt, pacedUntil, this.pausedUntil, this.throttledUntil) - performance.now();
  }

  sent(): void {
    this.pacedUntil = performance.now() + PACE_MILLIS;
  }

  answered(): void {
    this.failuresInARow = this.pausedUntil = 0;
  }

  /** Pauses all sending, and the batch for longer if the failure may be its own. */
  failed(batch: Batch, failure: Failure, flushing: boolean): void {
    const now = performance.now();
    this.pausedUntil = now + backOff(++this.failuresInARow, flushing ? MAX_PAUSE_IN_FLUSH_MILLIS : MAX_PAUSE_MILLIS);
    this.throttledUntil = Math.max(this.throttledUntil, now + (failure.retryAfterMillis ?? 0));
    this.pacedUntil = 0;
    const maxDelay = flushing ? MAX_PAUSE_IN_FLUSH_MILLIS : MAX_BATCH_DELAY_MILLIS;
    batch.dueAt = failure.type === 'failed' ? now + backOff(++batch.failures, maxDelay) : this.pausedUntil;
  }
}
