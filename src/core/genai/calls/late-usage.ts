import { Spanledger } from '../../events/attributes.js';
import type { SpanRecord } from '../../events/span-record.js';

/**
 * Two libraries reported one call, and only the second knew its usage. The second span names the first, and is the one
 * that counts. A reader may meet them in either order.
 */
export class LateUsage<Report> {
  /** By the first span's id: its report, or null once the usage has come. */
  readonly #calls = new Map<unknown, Report | null>();

  /** Takes a call without usage. Returns whether it counts, which it does not if its usage has come already. */
  addWithoutUsage({ spanId }: SpanRecord, report: Report): boolean {
    if (this.#calls.get(spanId) === null) return false;
    this.#calls.set(spanId, report);
    return true;
  }

  /** Takes a call with usage. Returns the earlier report that it replaces, if there is one. */
  addWithUsage({ attributes }: SpanRecord): Report | undefined {
    const firstSpanId = attributes[Spanledger.duplicateOf];
    if (firstSpanId === undefined) return undefined;
    const replaced = this.#calls.get(firstSpanId);
    this.#calls.set(firstSpanId, null);
    return replaced ?? undefined;
  }
}
