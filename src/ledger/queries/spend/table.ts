import type { SpanRecord } from '../../../core/events/span-record.js';
import { EmittedCalls } from '../../../core/genai/calls/emitted-calls.js';
import { LateUsage } from '../../../core/genai/calls/late-usage.js';
import { type Charge, chargeOf, joinCharges, type Reprice } from './charge.js';
import { addSpend, DIMENSIONS, type Dimension, noSpend, type Spend, type SpendRow } from './row.js';

/** The one place that totals spend. Give it each span once. */
export class SpendTable {
  readonly #rows = new Map<string, SpendRow>();
  readonly #emitted = new EmittedCalls<Charge>();
  readonly #lateUsage = new LateUsage<SpendRow>();
  readonly #reprice: Reprice | undefined;

  constructor(reprice?: Reprice) {
    this.#reprice = reprice;
  }

  /** Returns what the span added, for callers that also keep a total for each run; undefined if it added nothing. */
  add(span: SpanRecord): SpendRow | undefined {
    const charge = chargeOf(span, this.#reprice);
    if (!charge) return undefined;
    const { row, emitted } = charge;
    if (row.callsWithoutUsage > 0) {
      return this.#lateUsage.addWithoutUsage(span, totalFor(this.#rows, row)) ? this.#count(row) : undefined;
    }
    const withoutUsage = row.calls > 0 && this.#lateUsage.addWithUsage(span);
    if (withoutUsage) return this.#count(row, { ...withoutUsage, ...noSpend(), calls: 1, callsWithoutUsage: 1 });
    const other = emitted && this.#emitted.pair(span, emitted, row.totalTokens, charge);
    return other ? this.#count(joinCharges(other, charge), other.row) : this.#count(row);
  }

  /** Totals in the order of their keys. `keep` sees rows that have all four dimensions. */
  rows(by: readonly Dimension[], keep: (row: SpendRow) => boolean = () => true): SpendRow[] {
    const groups = new Map<string, SpendRow>();
    for (const row of this.#rows.values()) if (!isEmpty(row) && keep(row)) addSpend(totalFor(groups, row, by), row);
    return [...groups.values()].sort(
      (a, b) => by.map((key) => compare(a[key], b[key])).find(Boolean) ?? Number(a.judge) - Number(b.judge),
    );
  }

  /** Counts a row, in place of an earlier one of the same call if there is one. Returns the difference. */
  #count(row: SpendRow, replaced?: SpendRow): SpendRow {
    addSpend(totalFor(this.#rows, row), row);
    if (!replaced) return row;
    addSpend(totalFor(this.#rows, replaced), replaced, -1);
    addSpend(row, replaced, -1);
    return row;
  }
}

function totalFor(rows: Map<string, SpendRow>, part: SpendRow, by: readonly Dimension[] = DIMENSIONS): SpendRow {
  let key = part.judge ? 'j' : '';
  for (const dimension of by) key += `${part[dimension]?.length}:${part[dimension]}`;
  let row = rows.get(key);
  if (!row) {
    // Not a spread, which gives every row a shape of its own and makes adding to it slow.
    row = Object.assign(noSpend(), { judge: part.judge }) as SpendRow;
    for (const dimension of by) row[dimension] = part[dimension];
    rows.set(key, row);
  }
  return row;
}

/** What is left of a row whose calls have all been replaced. */
const isEmpty = (row: Spend): boolean =>
  !(row.calls || row.unpricedCalls || row.invalidSpans || row.picodollars || row.infraPicodollars);

function compare(a: string | undefined, b: string | undefined): number {
  if (a === b) return 0;
  return a === undefined || (b !== undefined && a > b) ? 1 : -1;
}
