import { backgroundTimer, untraced } from '../runtime/background.js';
import type { Batch, BatchQueue } from './batch-queue.js';
import type { SpanCounts } from './counts.js';
import type { Failure, FinalResult, SendResult } from './send-result.js';
import { SendTiming } from './send-timing.js';

const FAILURES_BEFORE_SPLIT = 3;
/** While every request fails, halving stops here: a long outage would otherwise leave a file for each span. */
const MAX_BATCHES_IN_OUTAGE = 256;

/** Sends a queue's batches, and removes, splits or retries each by its result. */
export class Dispatcher {
  readonly timing = new SendTiming();
  /** Called after every attempt, with its failure if it failed. While there are any, sending is not paced. */
  readonly waiters = new Set<(failure?: Failure) => void>();
  closed = false;
  readonly #queue: BatchQueue;
  readonly #counts: SpanCounts;
  readonly #requests = new Set<AbortController>();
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
    // A batch that failed is due later than those behind it, so it cannot block them.
    let next: Batch | undefined;
    for (const batch of this.#queue.batches) if (!batch.sending && (!next || batch.dueAt < next.dueAt)) next = batch;
    if (!next) return;
    const delay = this.timing.delayOf(next, this.waiters.size === 0 && this.#queue.canWait?.(next));
    if (delay <= 0) void this.#send(next);
    if (delay > 0 || this.#queue.batches.length > 1) this.#timer = backgroundTimer(() => this.#sendNext(), delay);
  }

  async #send(batch: Batch): Promise<void> {
    const request = new AbortController();
    const timeout = backgroundTimer(() => request.abort(), this.#queue.timeoutMillis);
    this.#requests.add(request);
    batch.sending = true;
    this.timing.sent();
    const result = await new Promise<SendResult>((resolve) => {
      request.signal.addEventListener('abort', () => resolve({ type: 'failed', reason: 'No answer came in time' }));
      void this.#queue.send(batch, request.signal).then(resolve);
    });
    clearTimeout(timeout);
    batch.sending = false;
    this.#requests.delete(request);
    if (this.closed) return;

    let failure: Failure | undefined;
    if (result.type === 'accepted' || result.type === 'rejected') this.#settle(batch, result);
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

  #settle(batch: Batch, result: FinalResult): void {
    this.timing.answered();
    this.#lastFailure = undefined;
    if (result.type === 'rejected' && batch.count > 1) {
      this.#queue.split(batch, true);
      return;
    }
    const rejected = result.type === 'rejected' ? batch.count : Math.min(result.rejectedSpans ?? 0, batch.count);
    this.#queue.remove(batch);
    this.#counts.delivered += batch.count - rejected;
    this.#counts.drop(rejected, result.reason ?? 'the receiver rejected them');
  }

  #retryLater(batch: Batch, failure: Failure): void {
    this.timing.failed(batch, failure, this.waiters.size > 0);
    // One span may be what the receiver chokes on. Halving frees the others.
    const mayHelp =
      this.timing.failuresInARow <= FAILURES_BEFORE_SPLIT || this.#queue.batches.length < MAX_BATCHES_IN_OUTAGE;
    if (failure.type === 'failed' && batch.failures >= FAILURES_BEFORE_SPLIT && batch.count > 1 && mayHelp) {
      batch.dueAt = performance.now();
      this.#queue.split(batch, false);
    }
    if (failure.reason === this.#lastFailure?.reason) return;
    this.#lastFailure = failure;
    const message = `${failure.reason}. The spans are kept and will be sent again.`;
    if (failure.type !== 'refused') this.#counts.report('export_failed', message, failure.cause);
    else this.#counts.report('export_refused', `${message} Check the URL and headers.`, failure.cause);
  }
}
