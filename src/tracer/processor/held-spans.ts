import { AsyncLocalStorage } from 'node:async_hooks';
import type { CallSpan, TreeNode } from '../../core/genai/calls/tree.js';
import type { SpanView } from '../../core/otlp/span-view.js';

const WAIT_MILLIS = 1000;
const MAX_HELD = 256;

export interface Held {
  readonly view: SpanView;
  /** Runs work in the async context in which the span ended. */
  readonly inContext: (work: () => void) => void;
  /** The open span that it waits for. */
  awaits?: TreeNode;
  /** Withdraws the copy that stands by on disk. */
  withdraw?: () => void;
  timer?: NodeJS.Timeout;
}

/** The model spans that have ended, but wait to learn whether they count. `onDue` must take the span. */
export class HeldSpans {
  readonly #held = new Map<CallSpan, Held>();
  readonly #onDue: (span: CallSpan) => void;

  constructor(onDue: (span: CallSpan) => void) {
    this.#onDue = onDue;
  }

  hold(span: CallSpan, view: SpanView, awaits: TreeNode): Held {
    if (this.#held.size >= MAX_HELD) this.#onDue(this.#held.keys().next().value as CallSpan);
    const timer = setTimeout(this.#onDue, WAIT_MILLIS, span).unref();
    const held = { view, inContext: AsyncLocalStorage.snapshot(), awaits, timer };
    this.#held.set(span, held);
    return held;
  }

  get(span: CallSpan): Held | undefined {
    return this.#held.get(span);
  }

  take(span: CallSpan): Held | undefined {
    const held = this.#held.get(span);
    clearTimeout(held?.timer);
    this.#held.delete(span);
    return held;
  }

  /** Skips any that is taken meanwhile. */
  entries(): Iterable<[CallSpan, Held]> {
    return this.#held.entries();
  }
}
