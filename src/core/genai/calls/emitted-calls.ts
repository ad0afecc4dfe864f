import { Spanledger } from '../../events/attributes.js';
import type { SpanRecord } from '../../events/span-record.js';

/** The events with which an application can tell of a model call through `emit`. */
export type CallEventType = 'model.invoke' | 'cost.record';

/** A `model.invoke` and a `cost.record` emitted under one parent with the same token total are one call. */
export class EmittedCalls<Report> {
  readonly #unpaired = new Map<string, { type: CallEventType; reports: Report[] }>();

  /** The report of the call's other event, if that has come. Otherwise this one is kept for it. */
  pair(span: SpanRecord, type: CallEventType, totalTokens: number, report: Report): Report | undefined {
    const key = JSON.stringify([span.attributes[Spanledger.orgId], span.traceId, span.parentSpanId, totalTokens]);
    const unpaired = this.#unpaired.get(key) ?? { type, reports: [] };
    if (unpaired.type === type) {
      unpaired.reports.push(report);
      this.#unpaired.set(key, unpaired);
      return undefined;
    }
    if (unpaired.reports.length === 1) this.#unpaired.delete(key);
    return unpaired.reports.pop();
  }
}
