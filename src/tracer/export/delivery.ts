import type { FinishedSpan } from '../../core/otlp/span.js';
import type { Report } from '../../core/problem.js';
import { globalKey } from '../runtime/globals.js';

/** Spans since this process started. `pending` includes what an earlier process left in the spool. */
export interface DeliveryCounts {
  delivered: number;
  pending: number;
  dropped: number;
}

/** What the processor needs from whatever takes its spans away. No method throws. */
export interface Delivery {
  add(span: FinishedSpan): void;
  /** Resolves when none of the spans added so far is pending, or at the deadline. Never rejects. */
  flush(timeoutMillis: number): Promise<void>;
  /** Settles by the deadline, and rejects only if something was lost. */
  shutdown(timeoutMillis: number): Promise<void>;
  counts(): DeliveryCounts;
}

/** An exporter with its own queue offers it under this key, so that the processor puts no second queue before it. */
export const OWN_DELIVERY: unique symbol = globalKey('delivery') as never;

export interface OwnsDelivery {
  [OWN_DELIVERY](report: Report): Delivery;
}
