import { backgroundTimer, untraced } from '../runtime/background.js';
import type { Batch, BatchQueue } from './batch-queue.js';
import type { SpanCounts } from './counts.js';
import { Rejections } from './rejections.js';
import { type Acceptance, explain, type Failure, type Rejected, type SendResult } from './send-result.js';
import { SendTiming } from './send-timing.js';

const FAILURES_BEFORE_SPLIT = 3;
/** While every request fails, halving stops here: a long outage would otherwise leave a file for each span. */
const MAX_BATCHES_IN_OUTAGE = 256;
/** Time for other batches to pass, before a span that was rejected alone is tried again. */
const REJECTED_WAIT_MILLIS = 50;

/** Sends a queue's batches, and removes, splits or retries each by its result. */
export class Dispatcher {
  readonly timing = new SendTiming();
  /** Called after every attempt, with its failure if it failed. While there are any, sending is not paced. */
  readonly waiters = new Set<(failure?: Failure) => void>();
  closed = false;
  readonly #queue: BatchQueue;
  readonly #counts: SpanCounts;
  readonly #requests = new Set<AbortController>();
  readonly #rejections = new Rejections();
  #lastFailure?: Failure;
  #timer?: NodeJS.Timeout;
  #nextTurn?: NodeJS.Immediate;

  constructor(queue: BatchQueue, counts: SpanCounts) {
    this.#queue = queue;
    this.#counts = counts;
  }

  dispatch(): void {
    if (this.closed) return;
    untraced(() => {
      this.#queue.persist?.();
      this.#sendNext();
    });
  }

  abortRequests(): void {
    for (const request of this.#requests) request.abort();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.#timer);
    this.abortRequests();
  }

  /** Starts at most one request, and leaves the next to a later turn of the event loop. */
  #sendNext(): void {
    clearTimeout(this.#timer);
    if (this.closed || this.#requests.size >= (this.timing.failuresInARow > 0 ? 1 : this.#queue.concurrency)) return;
    const next = this.#nextBatch();
    if (!next) return;
    const delay = this.timing.delayOf(next, this.waiters.size === 0 && this.#queue.canWait?.(next));
    if (delay <= 0) void this.#send(next);
    if (delay > 0 || this.#queue.batches.length > 1) this.#timer = backgroundTimer(() => this.#sendNext(), delay);
  }

  /** A batch that failed is due later than those behind it, so it cannot block them. */
  #nextBatch(): Batch | undefined {
    const { batches } = this.#queue;
    const newest = batches.at(-1);
    if (this.#rejections.prefersNewest && newest && !newest.sending && !newest.rejection) return newest;
    let next: Batch | undefined;
    for (const batch of batches) if (!batch.sending && (!next || batch.dueAt < next.dueAt)) next = batch;
    return next;
  }

  async #send(batch: Batch): Promise<void> {
    const request = new AbortController();
    const timeout = backgroundTimer(() => request.abort(), this.#queue.timeoutMillis);
    this.#requests.add(request);
    batch.sending = true;
    this.timing.sent();
    const sentAt = performance.now();
    const othersPassed = this.#rejections.othersPassed(batch);
    const result = await new Promise<SendResult>((resolve) => {
      request.signal.addEventListener('abort', () => resolve({ type: 'failed', reason: 'No answer came in time' }));
      void this.#queue.send(batch, request.signal).then(resolve);
    });
    clearTimeout(timeout);
    batch.sending = false;
    this.#requests.delete(request);
    if (this.closed) return;

    let failure: Failure | undefined;
    if (result.type === 'accepted') this.#accepted(batch, result, sentAt);
    else if (result.type === 'rejected') failure = this.#rejected(batch, result, othersPassed);
    else if (result.type !== 'withdrawn') failure = result;
    if (failure) this.#retryLater(batch, failure);
    for (const waiter of this.waiters) waiter(failure);
    if (this.#queue.pending() === 0) return;
    this.#nextTurn ??= setImmediate(() => {
      this.#nextTurn = undefined;
      if (this.waiters.size > 0) this.dispatch();
      else this.#sendNext();
    });
  }

  #accepted(batch: Batch, result: Acceptance, sentAt: number): void {
    this.timing.answered();
    this.#rejections.accepted(batch, sentAt);
    this.#lastFailure = undefined;
    const rejected = Math.min(result.rejectedSpans ?? 0, batch.count);
    this.#queue.remove(batch);
    this.#counts.delivered += batch.count - rejected;
    this.#counts.drop(rejected, explain(result));
  }

  /** Returns a failure if the receiver seems to reject everything. */
  #rejected(batch: Batch, result: Rejected, othersPassed: boolean): Failure | undefined {
    const verdict = this.#rejections.judge(batch, othersPassed);
    if (verdict === 'outage') return { ...result, type: 'refused' };
    this.timing.answered();
    if (verdict === 'split') this.#queue.split(batch, true);
    else if (verdict === 'wait') batch.dueAt = performance.now() + REJECTED_WAIT_MILLIS;
    else if (verdict === 'drop') {
      // The content is the likely cause, and the rest may be a call.
      const contentDropped = this.#queue.dropContent(batch);
      const isLost = this.#queue.batches.includes(batch);
      if (isLost) this.#queue.remove(batch);
      this.#counts.shed({ dropped: isLost ? batch.count : 0, contentDropped }, explain(result));
    }
    return undefined;
  }

  #retryLater(batch: Batch, failure: Failure): void {
    this.timing.failed(batch, failure, this.waiters.size > 0);
    // One span may be what the receiver chokes on. Halving frees the others.
    const mayHelp =
      this.timing.failuresInARow <= FAILURES_BEFORE_SPLIT || this.#queue.batches.length < MAX_BATCHES_IN_OUTAGE;
    const mayBeAtFault =
      failure.type === 'failed' ? batch.failures >= FAILURES_BEFORE_SPLIT : batch.rejection?.itself === true;
    if (mayBeAtFault && batch.count > 1 && mayHelp) {
      batch.dueAt = performance.now();
      this.#queue.split(batch, false);
    }
    if (failure.reason === this.#lastFailure?.reason) return;
    this.#lastFailure = failure;
    const message = `${explain(failure)}. The spans are kept and will be sent again.`;
    if (failure.type !== 'refused') this.#counts.report('export_failed', message, failure.cause);
    else this.#counts.report('export_refused', `${message} Check the URL and headers.`, failure.cause);
  }
}
