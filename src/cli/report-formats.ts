import { dollarsText } from '../ledger/queries/figures.js';
import type { Report } from '../ledger/queries/report.js';
import { type Cell, type Column, columnsOf, cost, purposeOf } from '../ledger/queries/report-columns.js';
import { reportCsv } from '../ledger/queries/report-csv.js';
import type { Dimension, SpendRow } from '../ledger/queries/spend.js';
import { jsonText, tableText } from './terminal.js';

const TITLES: Record<string, string> = {
  org: 'Tenant',
  agent: 'Agent',
  model: 'Model',
  provider: 'Provider',
  conversation: 'Conversation',
  day: 'Day (UTC)',
};

const titleOf = (dimension: Dimension): string => TITLES[dimension] ?? dimension;

function json(report: Report): string {
  const columns = columnsOf(report);
  function fields(row: SpendRow): object {
    const entries: [string, unknown][] = row.keys.map((key, index) => [report.by[index] as string, key ?? null]);
    entries.push(['purpose', purposeOf(row)]);
    for (const { key, value } of columns) {
      const cell = value(row);
      entries.push([key, typeof cell === 'bigint' ? Number(dollarsText(cell)) : cell]);
    }
    // A JSON number has too few digits for a large bill.
    entries.push(['cost_picodollars', String(cost(row))]);
    if (report.hasMarkup) entries.push(['markup_picodollars', String(row.markupPicodollars)]);
    return Object.fromEntries(entries);
  }
  return jsonText({
    rows: report.rows.map(fields),
    totals: report.totals.map(fields),
    without_tenant: report.withoutTenant.map(fields),
    missing_calls: report.missingCalls,
  });
}

function table(report: Report): string {
  const { by, rows, totals } = report;
  if (rows.length === 0) return 'No model calls.\n';
  const judged = totals.some(({ judge }) => judge);
  const columns = columnsOf(report).filter(
    ({ title, rare, value }) => title && (!rare || totals.some((total) => Number(value(total)) > 0)),
  );
  const cellText = cellWriter(rows, columns);
  function line(row: SpendRow, cells: string[]): string[] {
    if (judged) cells.push(row.judge ? 'judges' : 'agents');
    for (const { value } of columns) cells.push(cellText(value(row)));
    return cells;
  }
  const summary = (title: string) => (row: SpendRow) => line(row, [title, ...by.slice(1).map(() => '')]);
  const absent = by.map((dimension) => `(no ${TITLES[dimension]?.toLowerCase() ?? dimension})`);
  const names = (row: SpendRow): string[] => absent.map((none, index) => row.keys[index] ?? none);
  const header = [...by.map(titleOf), ...(judged ? ['Spent by'] : [])];
  const lines = [
    [...header, ...columns.map(({ title }) => title as string)],
    ...rows.map((row) => line(row, names(row))),
    ...totals.map(summary('Total')),
    ...(by.includes('org') ? [] : report.withoutTenant.map(summary('of which no tenant'))),
  ];
  return tableText(lines, header.length) + notesOn(report);
}

/** The same number of decimals in every row lines the points up, and no dollars are rounded. */
function cellWriter(rows: SpendRow[], columns: Column[]): (cell: Cell) => string {
  let [decimals, unit] = [2, 10n ** 10n];
  for (const { value } of columns.filter(({ key }) => key.endsWith('_usd'))) {
    for (const cell of rows.map(value)) {
      while (typeof cell === 'bigint' && cell % unit !== 0n) [decimals, unit] = [decimals + 1, unit / 10n];
    }
  }
  return (cell) => {
    if (typeof cell !== 'bigint') return typeof cell === 'number' ? grouped(String(Math.round(cell))) : cell;
    const digits = String(cell / unit).padStart(decimals + 1, '0');
    return `${grouped(digits.slice(0, -decimals))}.${digits.slice(-decimals)}`;
  };
}

const grouped = (digits: string): string =>
  digits.length > 3 ? `${grouped(digits.slice(0, -3))},${digits.slice(-3)}` : digits;

function notesOn({ totals, withoutTenant }: Report): string {
  const any = (field: keyof SpendRow): boolean => totals.some((total) => Number(total[field]) > 0);
  const notes = [
    any('unpricedCalls') &&
      'USD leaves out the unpriced calls. Find their models with --by model, and price them with --prices.',
    any('estimatePicodollars') && 'The estimate is for unpriced calls, and is in no other figure.',
    any('callsWithoutUsage') && 'Tokens and USD leave out the calls with no usage.',
    any('partialUsageCalls') && 'Calls with partial usage used more than was seen, as when a stream is left early.',
    withoutTenant.some(({ calls, invalidSpans }) => calls > invalidSpans) &&
      "Give other libraries' spans a tenant with --org-default.",
    any('invalidSpans') && 'spanledger verify says why each invalid span gave no event.',
  ].filter(Boolean);
  return notes.length > 0 ? `\n${notes.join('\n')}\n` : '';
}

export const REPORT_FORMATS = { table, json, csv: reportCsv };
