import { stringify } from 'csv-stringify/sync';
import { UNAVAILABLE } from '../core/events/attributes.js';
import {
  type Dimension,
  dollarsText,
  knownPicodollars,
  knownTokens,
  type Spend,
  type SpendRow,
  type TokenField,
} from '../ledger/queries/spend/row.js';
import type { SpendTable } from '../ledger/queries/spend/table.js';
import { jsonText, printable, tableText } from './terminal.js';

interface Column {
  /** In JSON and CSV. */
  key: string;
  /** In the table. */
  title: string;
  /** A bigint is picodollars. */
  value(spend: Spend): number | bigint | typeof UNAVAILABLE;
  /** The table leaves it out while it is zero in every row. */
  rare?: boolean;
}

const tokens = (key: string, title: string, field: TokenField, rare?: boolean): Column => ({
  key,
  title,
  value: (spend) => knownTokens(spend, field) ?? UNAVAILABLE,
  rare,
});

const cost = (spend: Spend): bigint | typeof UNAVAILABLE => knownPicodollars(spend) ?? UNAVAILABLE;

const COLUMNS: Column[] = [
  { key: 'calls', title: 'Calls', value: (spend) => spend.calls },
  tokens('input_tokens', 'Input', 'inputTokens'),
  tokens('cached_tokens', 'Cached', 'cachedTokens', true),
  tokens('output_tokens', 'Output', 'outputTokens'),
  tokens('total_tokens', 'Tokens', 'totalTokens'),
  { key: 'cost_usd', title: 'USD', value: cost },
  { key: 'infra_cost_usd', title: 'Infra USD', value: (spend) => spend.infraPicodollars, rare: true },
  { key: 'unpriced_calls', title: 'Unpriced', value: (spend) => spend.unpricedCalls },
  { key: 'calls_without_usage', title: 'No usage', value: (spend) => spend.callsWithoutUsage },
  { key: 'invalid_spans', title: 'Invalid', value: (spend) => spend.invalidSpans },
];

const TITLES: Record<Dimension, string> = { org: 'Tenant', agent: 'Agent', model: 'Model', day: 'Day (UTC)' };

const purposeOf = ({ judge }: SpendRow): string => (judge ? 'evaluation' : 'agent');
const rowsWithoutTenant = (spending: SpendTable): SpendRow[] => spending.rows([], ({ org }) => org === undefined);

function json(spending: SpendTable, by: Dimension[]): string {
  const fields = (row: SpendRow, dimensions: Dimension[] = []): object => ({
    ...Object.fromEntries(dimensions.map((dimension) => [dimension, row[dimension] ?? null])),
    purpose: purposeOf(row),
    ...Object.fromEntries(
      COLUMNS.map(({ key, value }) => {
        const cell = value(row);
        return [key, typeof cell === 'bigint' ? Number(dollarsText(cell)) : cell];
      }),
    ),
    // A JSON number has too few digits for a large bill.
    cost_picodollars: String(cost(row)),
  });
  return jsonText({
    rows: spending.rows(by).map((row) => fields(row, by)),
    totals: spending.rows([]).map((row) => fields(row)),
    without_tenant: rowsWithoutTenant(spending).map((row) => fields(row)),
  });
}

function csv(spending: SpendTable, by: Dimension[]): string {
  const records = spending
    .rows(by)
    .map((row) => [
      ...by.map((dimension) => printable(row[dimension] ?? '')),
      purposeOf(row),
      ...COLUMNS.map(({ value }) => value(row)),
    ]);
  const header = [...by, 'purpose', ...COLUMNS.map(({ key }) => key)];
  return stringify([header, ...records], { escape_formulas: true, cast: { bigint: dollarsText } });
}

function table(spending: SpendTable, by: Dimension[]): string {
  const rows = spending.rows(by);
  if (rows.length === 0) return 'No model calls.\n';
  const totals = spending.rows([]);
  const judged = totals.some(({ judge }) => judge);
  const columns = COLUMNS.filter(({ rare, value }) => !rare || totals.some((total) => Number(value(total)) > 0));
  // The same number of decimals in every row lines the points up, and nothing is rounded.
  const decimals = rows
    .flatMap((row) => [row.picodollars, row.infraPicodollars])
    .reduce((most, amount) => Math.max(most, dollarsText(amount).split('.')[1]?.length ?? 0), 2);
  const grouping = new Intl.NumberFormat('en-US');
  const cellText = (cell: number | bigint | string): string => {
    if (typeof cell !== 'bigint') return typeof cell === 'number' ? grouping.format(cell) : cell;
    const [whole = '', fraction = ''] = dollarsText(cell).split('.');
    return `${grouping.format(BigInt(whole))}.${fraction.padEnd(decimals, '0')}`;
  };
  const line = (row: SpendRow, names: string[]): string[] => [
    ...names,
    ...(judged ? [row.judge ? 'judges' : 'agents'] : []),
    ...columns.map(({ value }) => cellText(value(row))),
  ];
  const summary = (title: string) => (row: SpendRow) => line(row, [title, ...by.slice(1).map(() => '')]);
  const names = (row: SpendRow): string[] => by.map((key) => row[key] ?? `(no ${TITLES[key].toLowerCase()})`);
  const header = [...by.map((dimension) => TITLES[dimension]), ...(judged ? ['Spent by'] : [])];
  const lines = [
    [...header, ...columns.map(({ title }) => title)],
    ...rows.map((row) => line(row, names(row))),
    ...totals.map(summary('Total')),
    ...(by.includes('org') ? [] : rowsWithoutTenant(spending).map(summary('of which no tenant'))),
  ];
  const notes = [
    totals.some((total) => total.unpricedCalls > 0) &&
      'USD leaves out the unpriced calls. Find their models with --by model, and price them with --prices.\n',
    totals.some((total) => total.callsWithoutUsage > 0) && 'Tokens and USD leave out the calls with no usage.\n',
    totals.some((total) => total.invalidSpans > 0) && 'spanledger verify says why each invalid span gave no event.\n',
  ].filter(Boolean);
  return `${tableText(lines, header.length)}${notes.length > 0 ? `\n${notes.join('')}` : ''}`;
}

export const REPORT_FORMATS = { table, json, csv };
