import type { FinishedSpan } from '../../core/otlp/span.js';
import { SpanledgerError } from '../../core/problem.js';
import { backgroundTimer, untraced, waitAtMost } from '../runtime/background.js';
import { type ExitWatcher, exitWatchers } from '../runtime/exit.js';
import type { BatchQueue } from './batch-queue.js';
import type { DeliveryCounts, SpanCounts } from './counts.js';
import { Dispatcher } from './dispatcher.js';
import { Priority } from './priority.js';
import type { Failure } from './send-result.js';
import { shedSpans } from './shed-spans.js';

/** How long spans gather before they are spooled and sent. */
const GATHER_MILLIS = 100;
const RECOVER_MILLIS = 2000;
/** How long a process that has finished its work waits for the receiver's next acceptance. */
const EXIT_GRACE_MILLIS = 1500;

/** Takes spans into a queue, and waits for it to empty at a flush, at shutdown and at exit. No method throws. */
export class QueuedDelivery implements ExitWatcher {
  readonly #queue: BatchQueue;
  readonly #counts: SpanCounts;
  readonly #dispatcher: Dispatcher;
  #lateSpans = 0;
  #gatherTimer?: NodeJS.Timeout;
  #recoverTimer?: NodeJS.Timeout;
  #owesLastAttempt = true;
  #exiting = false;
  #shutdown?: Promise<void>;

  constructor(queue: BatchQueue, counts: SpanCounts) {
    this.#queue = queue;
    this.#counts = counts;
    this.#dispatcher = new Dispatcher(queue, counts);
    exitWatchers('exporters').add(this);
    if (queue.recover) this.#recoverIn(0);
  }

  get closed(): boolean {
    return this.#dispatcher.closed;
  }

  /** Where there is a spool, a call is on disk when this returns. */
  add(span: FinishedSpan): void {
    if (this.closed) {
      // Reported once, or a handler that makes spans would never return.
      if (this.#lateSpans++ === 0) this.#counts.drop(1, 'the exporter has shut down');
      else this.#counts.dropped++;
      return;
    }
    this.#enqueue(span);
    this.#owesLastAttempt = true;
    if (this.#exiting) this.#queue.persist?.();
    this.#gatherTimer ??= backgroundTimer(() => {
      this.#gatherTimer = undefined;
      this.#dispatcher.dispatch();
    }, GATHER_MILLIS);
  }

  /** Has a span on disk without sending it, until the returned function withdraws it. After a kill, it is sent. */
  standBy(span: FinishedSpan): () => void {
    const withdraw = this.closed ? undefined : untraced(() => this.#queue.standBy?.(span));
    return () => withdraw && untraced(withdraw);
  }

  counts(): DeliveryCounts {
    return this.#counts.with(this.#queue.pending());
  }

  /** Resolves when none of the spans added so far is pending, or at the deadline. Never rejects. */
  async flush(timeoutMillis: number): Promise<void> {
    const deadline = performance.now() + timeoutMillis;
    this.#hurry();
    await this.#wait(timeoutMillis, this.#whenCaughtUp());
    if (this.#queue.flush && !this.closed) await waitAtMost(() => this.#queue.flush?.(), deadline - performance.now());
  }

  /** Sends now and waits for delivery, but not for a receiver that is in trouble. */
  offer(timeoutMillis: number): Promise<void> {
    this.#dispatcher.timing.pacedUntil = 0;
    this.#dispatcher.dispatch();
    const caughtUp = this.#whenCaughtUp();
    return this.#wait(timeoutMillis, () => caughtUp() || this.#dispatcher.timing.failuresInARow > 0);
  }

  /** Settles by the deadline, and rejects only if something was lost. */
  shutdown(timeoutMillis: number): Promise<void> {
    this.#shutdown ??= this.#close(performance.now() + timeoutMillis);
    return this.#shutdown;
  }

  beforeExit(): void {
    if (this.#owesLastAttempt) void untraced(() => this.#lastAttempt());
  }

  exit(): void {
    this.#exiting = true;
    untraced(() => this.#spoolOrDrop('the process ended'));
  }

  #enqueue(span: FinishedSpan): void {
    try {
      this.#queue.add(span);
    } catch (error) {
      const reason = `it could not be queued: ${Object(error).message}`;
      const [rest] = error instanceof RangeError ? shedSpans([span], Priority.content).kept : [];
      if (!rest || rest === span) {
        this.#counts.drop(1, reason, error);
        return;
      }
      this.#enqueue(rest);
      this.#counts.shed({ dropped: 0, contentDropped: 1 }, reason);
    }
  }

  #spoolOrDrop(occasion: string): void {
    this.#queue.persist?.();
    this.#queue.retryDisk?.();
    this.#counts.drop(this.#queue.volatile(), `${occasion} before delivery, and there is no spool`);
  }

  async #lastAttempt(): Promise<void> {
    this.#hurry();
    let before: number;
    do {
      before = this.#counts.delivered;
      const deadline = performance.now() + EXIT_GRACE_MILLIS;
      await this.#wait(EXIT_GRACE_MILLIS, (failure) => this.#isHopeless(failure, deadline));
    } while (this.#counts.delivered > before);
    this.#owesLastAttempt = false;
    // A slow request may still save spans that only memory holds.
    if (this.#dispatcher.waiters.size === 0 && this.#queue.volatile() === 0) this.#dispatcher.abortRequests();
  }

  async #close(deadline: number): Promise<void> {
    this.#hurry();
    // Spans that only memory holds are worth the whole wait, and so is a receiver that may come back.
    const giveUp = (failure?: Failure) =>
      this.#isHopeless(this.#queue.expectsReceiver ? undefined : failure, deadline) && this.#queue.volatile() === 0;
    await this.#wait(deadline - performance.now(), giveUp);

    this.#dispatcher.close();
    exitWatchers('exporters').delete(this);
    for (const timer of [this.#gatherTimer, this.#recoverTimer]) clearTimeout(timer);
    untraced(() => this.#spoolOrDrop('shutdown came'));
    for (const waiter of this.#dispatcher.waiters) waiter();
    await waitAtMost(() => untraced(() => this.#queue.close()), deadline - performance.now());
    const { dropped } = this.#counts;
    if (dropped > 0) throw new SpanledgerError('spans_dropped', `Spans lost since the start: ${dropped}`);
  }

  /** A test for the batches of this moment being gone. In a busy process, newer ones are always pending. */
  #whenCaughtUp(): () => boolean {
    const now = performance.now();
    return () => this.#queue.batches.every((batch) => batch.createdAt > now);
  }

  #isHopeless(failure: Failure | undefined, deadline: number): boolean {
    if (failure?.type === 'unreachable' || failure?.type === 'refused') return true;
    return this.#dispatcher.timing.throttledUntil > deadline;
  }

  /** Holds the process open until nothing is pending, the time is up, or `giveUp` says so. */
  async #wait(millis: number, giveUp: (failure?: Failure) => boolean): Promise<void> {
    const isOver = (failure?: Failure) => this.closed || this.#queue.pending() === 0 || giveUp(failure);
    if (isOver()) return;
    let waiter = (_?: Failure) => {};
    const over = new Promise<void>((resolve) => {
      waiter = (failure) => isOver(failure) && resolve();
    });
    this.#dispatcher.waiters.add(waiter);
    await waitAtMost(() => over, millis);
    this.#dispatcher.waiters.delete(waiter);
  }

  #hurry(): void {
    if (this.closed) return;
    untraced(() => this.#queue.recover?.());
    const now = performance.now();
    this.#dispatcher.timing.pausedUntil = this.#dispatcher.timing.pacedUntil = 0;
    for (const batch of this.#queue.batches) batch.dueAt = Math.min(batch.dueAt, now);
    this.#dispatcher.dispatch();
  }

  #recoverIn(millis: number): void {
    this.#recoverTimer = backgroundTimer(() => {
      // First, so that a report's handler that shuts down can cancel it.
      this.#recoverIn(RECOVER_MILLIS);
      this.#queue.recover?.();
      this.#dispatcher.dispatch();
    }, millis);
  }
}
