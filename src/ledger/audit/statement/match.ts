import type { SealedCall } from '../seals/sealed-call.js';
import { COLUMN, cellOf, idsOfRow, type Row, rowOf } from './rows.js';

export interface Match {
  /** For each row: whether its figures are sealed, whether only its span is, or neither. */
  rows: ('figures' | 'span' | undefined)[];
  /** The ids of the sealed calls that no row accounts for. */
  unbilled: string[];
}

/** Pairs one day's rows with its sealed calls. Where two layers told of a call, one names it and the other has the bill. */
export function matchRows(rows: readonly Row[], sealedLines: readonly string[], counts: readonly string[]): Match {
  // A span may have been sealed more than once, raw and finished.
  const copies = new Map<string, Row[]>();
  for (const line of sealedLines) {
    const row = rowOf(JSON.parse(line) as SealedCall, counts);
    if (!copies.get(idsOfRow(row))?.push(row)) copies.set(idsOfRow(row), [row]);
  }
  const owns = rows.map((row) => {
    const own = copies.get(idsOfRow(row));
    copies.delete(idsOfRow(row));
    return own;
  });
  const spare = new Map<string, Set<Row[]>>();
  for (const [ids, each] of copies) spare.set(ids.slice(0, 32), (spare.get(ids.slice(0, 32)) ?? new Set()).add(each));

  const matched = rows.map((row, index): Match['rows'][number] => {
    const own = owns[index];
    if (!own) return undefined;
    if (own.some((copy) => follows(row, copy, copy))) return 'figures';
    const others = spare.get(cellOf(row, 'trace_id')) ?? new Set();
    for (const other of others) {
      if (!own.some((named) => other.some((billed) => follows(row, named, billed)))) continue;
      others.delete(other);
      return 'figures';
    }
    return 'span';
  });
  const unbilled = [...spare.values()].flatMap((set) => Array.from(set, ([row]) => idsOfRow(row as Row)));
  return { rows: matched, unbilled };
}

function follows(row: Row, named: Row, billed: Row): boolean {
  const fits = (cell: string, at: number) =>
    at === COLUMN.proof || cell === named[at] || (at > COLUMN.purpose && cell === billed[at]);
  return row.length === named.length && row.every(fits);
}
