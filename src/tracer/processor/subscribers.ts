import type { AnyEvent } from '../../core/events/decode.js';
import type { Report } from '../../core/problem.js';
import { callSafely } from '../runtime/call-safely.js';

interface Subscription {
  type: string;
  handler: (event: AnyEvent) => unknown;
}

export class Subscribers {
  // Replaced, never edited, so that a handler may unsubscribe during dispatch.
  #subscriptions: readonly Subscription[] = [];
  readonly #report: Report;

  constructor(report: Report) {
    this.#report = report;
  }

  add(subscription: Subscription): () => void {
    this.#subscriptions = [...this.#subscriptions, subscription];
    return () => {
      this.#subscriptions = this.#subscriptions.filter((other) => other !== subscription);
    };
  }

  readonly wants = (type: string): boolean => this.#subscriptions.some((one) => one.type === type || one.type === '*');

  dispatch(event: AnyEvent): void {
    for (const { type, handler } of this.#subscriptions) {
      if (type !== '*' && type !== event.event_type) continue;
      callSafely(
        () => handler(event),
        (error) => this.#report('subscriber_failed', `A subscriber to ${type} threw`, error),
      );
    }
  }
}
