import type { FinishedSpan } from '../../core/otlp/span.js';
import { type Report, SpanledgerError } from '../../core/problem.js';
import { backgroundTimer, untraced, waitAtMost } from '../runtime/background.js';
import { type ExitWatcher, exitWatchers } from '../runtime/exit.js';
import type { Delivery, DeliveryCounts } from './delivery.js';
import type { Batch, Ledger, Outbox } from './outbox.js';
import type { Failure, Outcome } from './outcome.js';

/** How long spans gather before they are spooled and sent. */
const GATHER_MILLIS = 100;
/** A request costs as much CPU as a hundred spans, so spans that are safe on disk share one for this long. */
const PACE_MILLIS = 1000;
const RECOVER_MILLIS = 2000;
/** How long a process that has finished its work waits for the receiver's next acceptance. */
const EXIT_GRACE_MILLIS = 1500;
const FIRST_RETRY_MILLIS = 100;
const MAX_PAUSE_MILLIS = 5000;
const MAX_PAUSE_IN_FLUSH_MILLIS = 1000;
const MAX_BATCH_DELAY_MILLIS = 30_000;
const FAILURES_BEFORE_SPLIT = 3;
/** While every request fails, halving stops here: a long outage would otherwise leave a file for each span. */
const MAX_BATCHES_IN_OUTAGE = 256;

const backOff = (failures: number, maxMillis: number): number =>
  Math.min(maxMillis, FIRST_RETRY_MILLIS * 2 ** (failures - 1)) * (0.5 + Math.random() / 2);

/** Decides when an outbox's batches are sent, retried, split or given up, and keeps the counts. */
export class Courier<Kept extends Batch> implements Delivery, Ledger, ExitWatcher {
  report: Report;
  readonly #outbox: Outbox<Kept>;
  readonly #requests = new Set<AbortController>();
  /** Called after every attempt, with its failure if it failed. */
  readonly #waiters = new Set<(failure?: Failure) => void>();
  #delivered = 0;
  #dropped = 0;
  #lateSpans = 0;
  #failuresInARow = 0;
  #lastFailure?: Failure;
  /** Our own back-off, which a flush cuts short. */
  #pausedUntil = 0;
  /** The receiver's `Retry-After`, which nothing does. */
  #throttledUntil = 0;
  #pacedUntil = 0;
  #gatherTimer?: NodeJS.Timeout;
  #retryTimer?: NodeJS.Timeout;
  #recoverTimer?: NodeJS.Timeout;
  #nextTurn?: NodeJS.Immediate;
  #owesLastAttempt = true;
  #exiting = false;
  #closed = false;
  #shutdown?: Promise<void>;

  constructor(createOutbox: (ledger: Ledger) => Outbox<Kept>, report: Report) {
    this.report = report;
    this.#outbox = createOutbox(this);
    exitWatchers('exporters').add(this);
    if (this.#outbox.recover) this.#recoverIn(0);
  }

  get closed(): boolean {
    return this.#closed;
  }

  add(span: FinishedSpan): void {
    if (this.#closed) {
      // Reported once, or a handler that makes spans would never return.
      if (this.#lateSpans++ === 0) this.drop(1, 'the exporter has shut down');
      else this.#dropped++;
      return;
    }
    try {
      this.#outbox.add(span);
    } catch (error) {
      this.drop(1, `it could not be queued: ${Object(error).message}`, error);
    }
    this.#owesLastAttempt = true;
    if (this.#exiting) this.#outbox.persist?.();
    this.#gatherTimer ??= backgroundTimer(() => {
      this.#gatherTimer = undefined;
      this.#dispatch();
    }, GATHER_MILLIS);
  }

  drop(count: number, reason: string, cause?: unknown): void {
    if (count === 0) return;
    this.#dropped += count;
    this.report('spans_dropped', `Dropped ${count} ${count === 1 ? 'span' : 'spans'}: ${reason}`, cause);
  }

  counts(): DeliveryCounts {
    return { delivered: this.#delivered, pending: this.#outbox.pending(), dropped: this.#dropped };
  }

  async flush(timeoutMillis: number): Promise<void> {
    const deadline = performance.now() + timeoutMillis;
    this.#hurry();
    await this.#wait(timeoutMillis, this.#whenCaughtUp());
    if (this.#outbox.flush && !this.#closed)
      await waitAtMost(() => this.#outbox.flush?.(), deadline - performance.now());
  }

  /** Sends now and waits for delivery, but not for a receiver that is in trouble. */
  offer(timeoutMillis: number): Promise<void> {
    this.#pacedUntil = 0;
    this.#dispatch();
    const caughtUp = this.#whenCaughtUp();
    return this.#wait(timeoutMillis, () => caughtUp() || this.#failuresInARow > 0);
  }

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

  #spoolOrDrop(occasion: string): void {
    this.#outbox.persist?.();
    this.#outbox.retryDisk?.();
    this.drop(this.#outbox.volatile(), `${occasion} before delivery, and there is no spool`);
  }

  async #lastAttempt(): Promise<void> {
    this.#hurry();
    let before: number;
    do {
      before = this.#delivered;
      const deadline = performance.now() + EXIT_GRACE_MILLIS;
      await this.#wait(EXIT_GRACE_MILLIS, (failure) => this.#isHopeless(failure, deadline));
    } while (this.#delivered > before);
    this.#owesLastAttempt = false;
    // A slow request may still save spans that only memory holds.
    if (this.#waiters.size === 0 && this.#outbox.volatile() === 0) this.#abortRequests();
  }

  async #close(deadline: number): Promise<void> {
    this.#hurry();
    // Spans that only memory holds are worth the whole wait.
    const giveUp = (failure?: Failure) => this.#isHopeless(failure, deadline) && this.#outbox.volatile() === 0;
    await this.#wait(deadline - performance.now(), giveUp);

    this.#closed = true;
    exitWatchers('exporters').delete(this);
    for (const timer of [this.#gatherTimer, this.#retryTimer, this.#recoverTimer]) clearTimeout(timer);
    this.#abortRequests();
    untraced(() => this.#spoolOrDrop('shutdown came'));
    for (const waiter of this.#waiters) waiter();
    await waitAtMost(() => untraced(() => this.#outbox.close()), deadline - performance.now());
    if (this.#dropped > 0) throw new SpanledgerError('spans_dropped', `Spans lost since the start: ${this.#dropped}`);
  }

  /** A test for the batches of this moment being gone. In a busy process, newer ones are always pending. */
  #whenCaughtUp(): () => boolean {
    const now = performance.now();
    return () => this.#outbox.batches.every((batch) => batch.createdAt > now);
  }

  #isHopeless(failure: Failure | undefined, deadline: number): boolean {
    return failure?.type === 'unreachable' || failure?.type === 'refused' || this.#throttledUntil > deadline;
  }

  #abortRequests(): void {
    for (const request of this.#requests) request.abort();
  }

  /** Holds the process open until nothing is pending, the time is up, or `giveUp` says so. */
  async #wait(millis: number, giveUp: (failure?: Failure) => boolean): Promise<void> {
    const isOver = (failure?: Failure) => this.#closed || this.#outbox.pending() === 0 || giveUp(failure);
    if (isOver()) return;
    let waiter = (_?: Failure) => {};
    const over = new Promise<void>((resolve) => {
      waiter = (failure) => isOver(failure) && resolve();
    });
    this.#waiters.add(waiter);
    await waitAtMost(() => over, millis);
    this.#waiters.delete(waiter);
  }

  #hurry(): void {
    if (this.#closed) return;
    untraced(() => this.#recover());
    const now = performance.now();
    this.#pausedUntil = this.#pacedUntil = 0;
    for (const batch of this.#outbox.batches) batch.dueAt = Math.min(batch.dueAt, now);
    this.#dispatch();
  }

  #recover(): void {
    this.#outbox.recover?.();
    this.#outbox.retryDisk?.();
  }

  #recoverIn(millis: number): void {
    this.#recoverTimer = backgroundTimer(() => {
      // First, so that a report's handler that shuts down can cancel it.
      this.#recoverIn(RECOVER_MILLIS);
      this.#recover();
      this.#dispatch();
    }, millis);
  }

  #dispatch(): void {
    if (this.#closed) return;
    untraced(() => {
      this.#outbox.persist?.();
      this.#sendNext();
    });
  }

  /** Starts at most one request, and leaves the next to a later turn of the event loop. */
  #sendNext(): void {
    clearTimeout(this.#retryTimer);
    if (this.#closed || this.#requests.size >= (this.#failuresInARow > 0 ? 1 : this.#outbox.concurrency)) return;
    // A batch that failed is due later than those behind it, so it cannot block them.
    let next: Kept | undefined;
    for (const batch of this.#outbox.batches) if (!batch.sending && (!next || batch.dueAt < next.dueAt)) next = batch;
    if (!next) return;
    const paced = this.#waiters.size === 0 && this.#outbox.canWait?.(next) ? this.#pacedUntil : 0;
    const delay = Math.max(next.dueAt, paced, this.#pausedUntil, this.#throttledUntil) - performance.now();
    if (delay <= 0) void this.#send(next);
    if (delay > 0 || this.#outbox.batches.length > 1) this.#retryTimer = backgroundTimer(() => this.#sendNext(), delay);
  }

  async #send(batch: Kept): Promise<void> {
    const { timeoutMillis } = this.#outbox;
    const request = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    this.#requests.add(request);
    batch.sending = true;
    this.#pacedUntil = performance.now() + PACE_MILLIS;
    const outcome = await new Promise<Outcome>((resolve) => {
      request.signal.addEventListener('abort', () => resolve({ type: 'failed', reason: 'No answer came in time' }));
      timer = backgroundTimer(() => request.abort(), timeoutMillis);
      void this.#outbox.send(batch, request.signal).then(resolve);
    });
    clearTimeout(timer);
    batch.sending = false;
    this.#requests.delete(request);
    if (this.#closed) return;

    const failure = this.#settle(batch, outcome);
    for (const waiter of this.#waiters) waiter(failure);
    if (this.#outbox.pending() === 0) return;
    this.#nextTurn ??= setImmediate(() => {
      this.#nextTurn = undefined;
      if (this.#waiters.size > 0) this.#dispatch();
      else this.#sendNext();
    });
  }

  #settle(batch: Kept, outcome: Outcome): Failure | undefined {
    if (outcome.type === 'withdrawn') return undefined;
    if (outcome.type !== 'accepted' && outcome.type !== 'rejected') {
      this.#retryLater(batch, outcome);
      return outcome;
    }
    this.#failuresInARow = 0;
    this.#pausedUntil = 0;
    this.#lastFailure = undefined;
    if (outcome.type === 'rejected' && batch.count > 1) {
      this.#outbox.split(batch, true);
      return undefined;
    }
    const rejected = outcome.type === 'rejected' ? batch.count : Math.min(outcome.rejectedSpans ?? 0, batch.count);
    this.#outbox.remove(batch);
    this.#delivered += batch.count - rejected;
    this.drop(rejected, outcome.reason ?? 'the receiver rejected them');
    return undefined;
  }

  #retryLater(batch: Kept, failure: Failure): void {
    const now = performance.now();
    const flushing = this.#waiters.size > 0;
    this.#pausedUntil = now + backOff(++this.#failuresInARow, flushing ? MAX_PAUSE_IN_FLUSH_MILLIS : MAX_PAUSE_MILLIS);
    this.#throttledUntil = Math.max(this.#throttledUntil, now + (failure.retryAfterMillis ?? 0));
    this.#pacedUntil = 0;
    batch.dueAt = this.#pausedUntil;
    if (failure.type === 'failed') {
      batch.dueAt = now + backOff(++batch.failures, flushing ? MAX_PAUSE_IN_FLUSH_MILLIS : MAX_BATCH_DELAY_MILLIS);
      // One span may be what the receiver chokes on. Halving frees the others.
      const mayHelp =
        this.#failuresInARow <= FAILURES_BEFORE_SPLIT || this.#outbox.batches.length < MAX_BATCHES_IN_OUTAGE;
      if (batch.failures >= FAILURES_BEFORE_SPLIT && batch.count > 1 && mayHelp) {
        batch.dueAt = now;
        this.#outbox.split(batch, false);
      }
    }
    const isNews = failure.reason !== this.#lastFailure?.reason;
    this.#lastFailure = failure;
    if (!isNews) return;
    const kind = failure.type === 'refused' ? 'export_refused' : 'export_failed';
    const hint = failure.type === 'refused' ? ' Check the URL and headers.' : '';
    this.report(kind, `${failure.reason}. The spans are kept and will be sent again.${hint}`, failure.cause);
  }
}
