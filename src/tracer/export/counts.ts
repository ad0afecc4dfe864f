import type { Report } from '../../core/problem.js';

/** Spans since this process started. `pending` includes what an earlier process left in the spool. */
export interface DeliveryCounts {
  delivered: number;
  pending: number;
  dropped: number;
}

/** Counts the spans that have left a queue, and reports those that were lost. */
export class SpanCounts {
  delivered = 0;
  dropped = 0;
  report: Report;

  constructor(report: Report) {
    this.report = report;
  }

  drop(count: number, reason: string, cause?: unknown): void {
    if (count === 0) return;
    this.dropped += count;
    this.report('spans_dropped', `Dropped ${count} ${count === 1 ? 'span' : 'spans'}: ${reason}`, cause);
  }
}
