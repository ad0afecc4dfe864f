import type { SpanView } from '../../core/otlp/span-view.js';

// Short enough that a span still reaches the spool in good time.
const WAIT_MILLIS = 100;
const MAX_WAITING = 256;

/** Holds spans back for a moment. Each is published in the end: when released, or when its time is up. */
export class HeldSpans<Key> {
  readonly #publish: (view: SpanView) => void;
  readonly #held = new Map<Key, { view: SpanView; timer: NodeJS.Timeout }>();

  constructor(publish: (view: SpanView) => void) {
    this.#publish = publish;
  }

  hold(key: Key, view: SpanView): void {
    this.#held.set(key, { view, timer: setTimeout(() => this.#letGo(key), WAIT_MILLIS).unref() });
    if (this.#held.size > MAX_WAITING) this.#letGo(this.#held.keys().next().value as Key);
  }

  peek(key: Key): SpanView | undefined {
    return this.#held.get(key)?.view;
  }

  release(isDue: (view: SpanView) => boolean): void {
    for (const [key, { view }] of this.#held) if (isDue(view)) this.#letGo(key);
  }

  #letGo(key: Key): void {
    const held = this.#held.get(key);
    if (!held) return;
    clearTimeout(held.timer);
    this.#held.delete(key);
    this.#publish(held.view);
  }
}
