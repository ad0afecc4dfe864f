import { Spanledger } from '../../../core/events/attributes.js';
import type { SpanRecord } from '../../../core/events/span-record.js';
import { chargeOf, type Reprice } from './charge.js';
import { Halves, joinHalves } from './halves.js';
import { addSpend, DIMENSIONS, type Dimension, noSpend, type Spend, type SpendRow } from './row.js';

/** The one place that totals spend. Give it each span once. */
export class SpendLedger {
  readonly #rows = new Map<string, SpendRow>();
  readonly #halves = new Halves();
  /** By span id: the row of each call without usage, or null where the usage came first, on a second span. */
  readonly #withoutUsage = new Map<unknown, SpendRow | null>();
  readonly #reprice: Reprice | undefined;

  constructor(reprice?: Reprice) {
    this.#reprice = reprice;
  }

  /** Returns what the span added, for callers that also keep a total for each run; undefined if it added nothing. */
  add(span: SpanRecord): SpendRow | undefined {
    const charge = chargeOf(span, this.#reprice);
    if (!charge) return undefined;
    if (charge.row.callsWithoutUsage > 0) return this.#addWithoutUsage(span, charge.row);
    const completes = span.attributes[Spanledger.duplicateOf];
    if (completes !== undefined && charge.row.calls > 0) return this.#addLateUsage(completes, charge.row);
    const earlier = charge.half && this.#halves.pair(span, charge);
    const row = earlier ? joinHalves(earlier, charge) : charge.row;
    addTo(this.#rows, row, DIMENSIONS);
    if (!earlier) return row;
    addTo(this.#rows, earlier.row, DIMENSIONS, -1);
    addSpend(row, earlier.row, -1);
    return row;
  }

  /** Totals in the order of their keys. `keep` sees rows that have all four dimensions. */
  rows(by: readonly Dimension[], keep: (row: SpendRow) => boolean = () => true): SpendRow[] {
    const groups = new Map<string, SpendRow>();
    for (const row of this.#rows.values()) if (!isEmpty(row) && keep(row)) addTo(groups, row, by);
    return [...groups.values()].sort(
      (a, b) => by.map((key) => compare(a[key], b[key])).find(Boolean) ?? Number(a.judge) - Number(b.judge),
    );
  }

  #addWithoutUsage({ spanId }: SpanRecord, row: SpendRow): SpendRow | undefined {
    if (this.#withoutUsage.get(spanId) === null) return undefined;
    this.#withoutUsage.set(spanId, addTo(this.#rows, row, DIMENSIONS));
    return row;
  }

  /** Two libraries reported one call, and only the second knew its usage. */
  #addLateUsage(firstSpanId: unknown, row: SpendRow): SpendRow {
    addTo(this.#rows, row, DIMENSIONS);
    const first = this.#withoutUsage.get(firstSpanId);
    this.#withoutUsage.set(firstSpanId, null);
    const counted = { ...noSpend(), calls: 1, callsWithoutUsage: 1 };
    if (first) for (const total of [first, row]) addSpend(total, counted, -1);
    return row;
  }
}

function addTo(rows: Map<string, SpendRow>, part: SpendRow, by: readonly Dimension[], sign: 1 | -1 = 1): SpendRow {
  let key = part.judge ? 'j' : '';
  for (const dimension of by) key += `${part[dimension]?.length}:${part[dimension]}`;
  let row = rows.get(key);
  if (!row) {
    // Not a spread, which gives every row a shape of its own and makes adding to it slow.
    row = Object.assign(noSpend(), { judge: part.judge }) as SpendRow;
    for (const dimension of by) row[dimension] = part[dimension];
    rows.set(key, row);
  }
  addSpend(row, part, sign);
  return row;
}

/** What is left of a half that has moved to its call's row. */
const isEmpty = (row: Spend): boolean =>
  !(row.calls || row.unpricedCalls || row.invalidSpans || row.picodollars || row.infraPicodollars);

function compare(a: string | undefined, b: string | undefined): number {
  if (a === b) return 0;
  return a === undefined || (b !== undefined && a > b) ? 1 : -1;
}
