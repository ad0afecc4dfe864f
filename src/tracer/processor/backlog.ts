import { AsyncResource } from 'node:async_hooks';
import type { SpanView } from '../../core/otlp/span-view.js';

// Short enough that a span still reaches the spool in good time.
const WAIT_MILLIS = 50;
const MAX_SPANS = 64;
const MAX_CONTENT_LENGTH = 256_000;

/**
 * Ended spans that no subscriber is waiting for. A few dozen in a row are processed several times faster than each by
 * itself, since the application's work in between empties the CPU's caches.
 */
export class Backlog {
  readonly #process: (view: SpanView) => void;
  /** Whichever request sets off the work, it must not run as part of that request. */
  readonly #scope = new AsyncResource('spanledger.backlog');
  #views: SpanView[] = [];
  #next = 0;
  #contentLength = 0;
  #timer: NodeJS.Timeout | undefined;

  /** `process` must not throw. */
  constructor(process: (view: SpanView) => void) {
    this.#process = process;
  }

  get isDraining(): boolean {
    return this.#next > 0;
  }

  add(view: SpanView, content: readonly string[]): void {
    for (const text of content) this.#contentLength += text.length;
    if (this.#views.push(view) >= MAX_SPANS || this.#contentLength >= MAX_CONTENT_LENGTH) this.drain();
    else this.#timer ??= setTimeout(() => this.#timeUp(), WAIT_MILLIS).unref();
  }

  drain(): void {
    if (this.#views.length > 0) this.#scope.runInAsyncScope(this.#processAll, this);
  }

  #processAll(): void {
    // The others stay in the list, where a report's handler that exits finds them.
    for (let view = this.#views[this.#next]; view; view = this.#views[this.#next]) {
      this.#next++;
      this.#process(view);
    }
    this.#views = [];
    this.#next = this.#contentLength = 0;
  }

  #timeUp(): void {
    this.#timer = undefined;
    this.drain();
  }
}
