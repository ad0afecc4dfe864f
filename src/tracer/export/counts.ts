import type { Report } from '../../core/problem.js';
import type { Shed } from './priority.js';

/** Spans since this process started. `pending` includes what an earlier process left in the spool. */
export interface DeliveryCounts {
  delivered: number;
  pending: number;
  dropped: number;
  /** Spans that were kept without their content. Absent while there are none. */
  contentDropped?: number;
  /** Spans in this service's spools for another endpoint or key, which it will not send. Absent while there are none. */
  stranded?: number;
}

export const spansText = (count: number): string => `${count} ${count === 1 ? 'span' : 'spans'}`;

/** Counts the spans that have left a queue, and reports those that were lost. */
export class SpanCounts {
  delivered = 0;
  dropped = 0;
  contentDropped = 0;
  stranded = 0;
  report: Report;

  constructor(report: Report) {
    this.report = report;
  }

  drop(count: number, reason: string, cause?: unknown): void {
    if (count === 0) return;
    this.dropped += count;
    this.report('spans_dropped', `Dropped ${spansText(count)}: ${reason}`, cause);
  }

  shed({ dropped, contentDropped }: Losses, reason: string): void {
    this.contentDropped += contentDropped;
    this.drop(dropped, reason);
    if (contentDropped > 0) {
      this.report('content_dropped', `Dropped the content of ${spansText(contentDropped)}: ${reason}`);
    }
  }

  with(pending: number): DeliveryCounts {
    const { delivered, dropped, contentDropped, stranded } = this;
    return { delivered, pending, dropped, ...(contentDropped && { contentDropped }), ...(stranded && { stranded }) };
  }
}

export type Losses = Pick<Shed<unknown>, 'dropped' | 'contentDropped'>;

export function addLosses(sum: Losses, { dropped, contentDropped }: Losses): void {
  sum.dropped += dropped;
  sum.contentDropped += contentDropped;
}
