import type { SpanRecord } from '../../../core/events/span-record.js';
import type { Charge } from './charge.js';
import type { SpendRow } from './row.js';

/** A `model.invoke` and a `cost.record` emitted under one parent with the same token count are one call. */
export class Halves {
  readonly #waiting = new Map<string, Charge[]>();

  /** The other half, if it has come. Otherwise this one waits for it. */
  pair(span: SpanRecord, charge: Charge): Charge | undefined {
    const key = JSON.stringify([charge.row.org, span.parentSpanId, charge.row.totalTokens]);
    const waiting = this.#waiting.get(key) ?? [];
    const other = waiting[0] && waiting[0].half !== charge.half ? waiting.pop() : undefined;
    if (!other) waiting.push(charge);
    if (waiting.length > 0) this.#waiting.set(key, waiting);
    else this.#waiting.delete(key);
    return other;
  }
}

export function joinHalves(a: Charge, b: Charge): SpendRow {
  const [invoke, cost] = a.half === 'invoke' ? [a, b] : [b, a];
  const { picodollars, unpricedCalls } = invoke.repriced ? invoke.row : cost.row;
  const { inputTokens, outputTokens } = cost.row.inputTokens + cost.row.outputTokens > 0 ? cost.row : invoke.row;
  const { infraPicodollars } = cost.row;
  return { ...invoke.row, inputTokens, outputTokens, picodollars, unpricedCalls, infraPicodollars };
}
