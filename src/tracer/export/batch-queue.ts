import type { FinishedSpan } from '../../core/otlp/span.js';
import { Priority } from './priority.js';
import type { SendResult } from './send-result.js';

/** What is known of a batch that was rejected, or that is half of one. */
export interface Rejection {
  /** Only requests made after this time show that others pass. */
  since: number;
  /** Whether this very batch was rejected. */
  itself: boolean;
  /** How often its only span was rejected while others passed. */
  strikes: number;
}

/** Spans that travel in one request. */
export interface Batch {
  count: number;
  bytes: number;
  /** Times are on the `performance.now()` clock. */
  createdAt: number;
  /** When it is next in line. */
  dueAt: number;
  failures: number;
  sending: boolean;
  /** Nothing in it has a lower one. */
  priority: number;
  rejection?: Rejection;
}

export function emptyBatch(): Batch {
  const now = performance.now();
  return { count: 0, bytes: 0, createdAt: now, dueAt: now, failures: 0, sending: false, priority: Priority.call };
}

/** Where spans wait, and the way out. The dispatcher decides when they go. Only `add` may throw. */
export interface BatchQueue<Kept extends Batch = Batch> {
  /** Oldest first. */
  readonly batches: readonly Kept[];
  readonly concurrency: number;
  readonly timeoutMillis: number;
  /** False while nothing suggests that there is a receiver at all. */
  readonly expectsReceiver: boolean;
  /** Throws a RangeError if the span is too large. */
  add(span: FinishedSpan): void;
  standBy?(span: FinishedSpan): (() => void) | undefined;
  /** Spans not yet delivered or dropped. */
  pending(): number;
  /** Those of them that would not outlive the process. */
  volatile(): number;
  send(batch: Kept, signal: AbortSignal): Promise<SendResult>;
  /** Replaces a batch by halves that keep its place in line. Unless `required`, only if they are kept as safely. */
  split(batch: Kept, required: boolean): void;
  /** Replaces a batch of one span by that span without its content. Returns 1, or 0 if it has none. */
  dropContent(batch: Kept): number;
  remove(batch: Kept): void;
  /** Whether the batch would outlive the process, and is still taking in new spans. */
  canWait?(batch: Kept): boolean;
  /** Puts the newest spans into a batch, and on disk. */
  persist?(): void;
  /** Puts on disk the batches that it refused before. */
  retryDisk?(): void;
  /** Takes over what other processes left behind, and retries the disk. */
  recover?(): void;
  flush?(): Promise<void>;
  /** Gives up whatever is left. */
  close(): Promise<void>;
}
