import type { Batch, Rejection } from './batch-queue.js';

/** More than this many with nothing accepted between them, and the fault is the receiver's. */
const MAX_IN_A_ROW = 16;
const STRIKES_BEFORE_DROP = 4;
const DISTRUST_MILLIS = 60_000;

/**
 * `split`: look for the span at fault. `again`: make sure of it. `wait`: nothing shows yet that others pass.
 * `drop`: the span is at fault. `outage`: the receiver rejects everything.
 */
export type Verdict = 'split' | 'again' | 'wait' | 'drop' | 'outage';

/** Tells a span that a receiver will never take from a receiver that takes nothing. Both answer 400 or 413. */
export class Rejections {
  #inARow = 0;
  /** When the latest accepted request began. */
  #acceptedAt = 0;
  #distrustedUntil = 0;

  /** In every second request of an outage, so that a backlog that is all rejected cannot starve new spans. */
  get prefersNewest(): boolean {
    return this.#inARow > MAX_IN_A_ROW && this.#inARow % 2 === 1;
  }

  /** To be asked as the batch's request begins. */
  othersPassed({ rejection }: Batch): boolean {
    return rejection !== undefined && this.#acceptedAt > rejection.since;
  }

  accepted({ rejection }: Batch, sentAt: number): void {
    this.#inARow = 0;
    this.#acceptedAt = Math.max(this.#acceptedAt, sentAt);
    // It has taken what it rejected before, so its rejections say nothing about the spans.
    if (rejection?.itself) this.#distrustedUntil = performance.now() + DISTRUST_MILLIS;
  }

  judge(batch: Batch, othersPassed: boolean): Verdict {
    const now = performance.now();
    const { since = now, strikes = 0 } = batch.count > 1 ? {} : (batch.rejection ?? {});
    batch.rejection = { since, itself: true, strikes: 0 };
    if (++this.#inARow > MAX_IN_A_ROW) return 'outage';
    if (batch.count > 1) return 'split';
    if (!othersPassed || now < this.#distrustedUntil) return 'wait';
    batch.rejection.strikes = strikes + 1;
    return batch.rejection.strikes < STRIKES_BEFORE_DROP ? 'again' : 'drop';
  }
}

/** What each half of a batch inherits. */
export const rejectionOfHalf = ({ rejection }: Batch): Rejection | undefined =>
  rejection && { since: rejection.since, itself: false, strikes: 0 };
