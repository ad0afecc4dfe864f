import type { Binding } from '../record/policy.js';
import type { SpanView } from './span-view.js';

// Short enough that a span still reaches the spool in good time.
const WAIT_MILLIS = 50;
const MAX_SPANS = 64;
const MAX_CONTENT_LENGTH = 256_000;

/**
 * Ended spans that nobody is waiting for. A few dozen in a row are processed several times faster than each by itself,
 * since the application's work in between empties the CPU's caches.
 */
export class Backlog {
  readonly #process: (view: SpanView, binding: Binding) => void;
  #spans: { view: SpanView; binding: Binding }[] = [];
  #next = 0;
  #contentLength = 0;
  #timer: NodeJS.Timeout | undefined;

  /** `process` must not throw. */
  constructor(process: (view: SpanView, binding: Binding) => void) {
    this.#process = process;
  }

  add(view: SpanView, binding: Binding): void {
    for (const text of binding.captured) this.#contentLength += text.length;
    if (this.#spans.push({ view, binding }) >= MAX_SPANS || this.#contentLength >= MAX_CONTENT_LENGTH) this.drain();
    else this.#timer ??= setTimeout(() => this.#timeUp(), WAIT_MILLIS).unref();
  }

  drain(): void {
    if (this.#spans.length === 0) return;
    // The others stay in the list, where a report's handler that flushes or exits finds them.
    for (let span = this.#spans[this.#next]; span; span = this.#spans[this.#next]) {
      this.#next++;
      this.#process(span.view, span.binding);
    }
    this.#spans = [];
    this.#next = this.#contentLength = 0;
  }

  #timeUp(): void {
    this.#timer = undefined;
    this.drain();
  }
}
