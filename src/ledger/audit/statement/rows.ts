// calls.csv. The checker of a statement makes these cells again, so they must stay as they are for version 1.
import { dollarsText } from '../../queries/figures.js';
import { csvCell } from '../../safe-text.js';
import type { SealedCall } from '../seals/sealed-call.js';

const FIXED = [
  'line',
  'proof',
  'ended_at',
  'trace_id',
  'span_id',
  'purpose',
  'provider',
  'model',
  'calls',
  'cost_usd',
  'infra_cost_usd',
] as const;

/** Each column's place. The counts follow. */
export const COLUMN = Object.fromEntries(FIXED.map((name, index) => [name, index])) as Record<
  (typeof FIXED)[number],
  number
>;

/**
 * - `sealed`: the figures are those that were sealed in the tenant's tree.
 * - `signed`: the store gave the call its tenant or its figures after sealing, and only the signature covers that.
 * - `unsealed`: the call came after the last seal.
 */
export type Proof = 'sealed' | 'signed' | 'unsealed';
export type Row = string[];

export const headerOf = (counts: readonly string[]): Row => [...FIXED, ...counts];

export function rowOf(call: SealedCall, counts: readonly string[]): Row {
  const [traceId, spanId, ended, purpose, provider, model, calls, usage, picodollars, infra] = call;
  return [
    'call',
    'sealed',
    new Date(ended).toISOString(),
    traceId,
    spanId,
    purpose,
    csvCell(provider.toWellFormed()),
    csvCell(model.toWellFormed()),
    String(calls),
    picodollars === null ? '' : dollarsText(BigInt(picodollars)),
    dollarsText(BigInt(infra)),
    ...counts.map((count) => (usage ? String(usage[count] ?? 0) : '')),
  ];
}

/** The last row, so that the sum of `cost_usd` is the statement's total. */
export function markupRow(picodollars: bigint, counts: readonly string[]): Row {
  const cells: Record<string, string> = { line: 'markup', cost_usd: dollarsText(picodollars) };
  return headerOf(counts).map((name) => cells[name] ?? '');
}

export const cellOf = (row: Row, name: keyof typeof COLUMN): string => row[COLUMN[name]] ?? '';
export const dayOfRow = (row: Row): string => cellOf(row, 'ended_at').slice(0, 10);
export const idsOfRow = (row: Row): string => cellOf(row, 'trace_id') + cellOf(row, 'span_id');

/** Zero for a cell that is no amount. */
export function picodollarsIn(cell: string): bigint {
  const [, whole = '0', fraction = ''] = /^(\d{1,20})(?:\.(\d{1,12}))?$/.exec(cell) ?? [];
  return BigInt(whole + fraction.padEnd(12, '0'));
}
