import { waitAtMost } from '../runtime/background.js';

/** The evaluations that a processor's `flush` waits for and its `shutdown` stops. */
export class PendingEvaluations {
  readonly #stops = new Map<Promise<unknown>, (() => void) | undefined>();

  get size(): number {
    return this.#stops.size;
  }

  /** `result` must not reject. */
  add(result: Promise<unknown>, stop?: () => void): void {
    this.#stops.set(result, stop);
    void result.then(() => this.#stops.delete(result));
  }

  async wait(millis: number): Promise<void> {
    if (this.size > 0) await waitAtMost(() => Promise.all(this.#stops.keys()), millis);
  }

  stopAll(): void {
    for (const stop of this.#stops.values()) stop?.();
  }
}
