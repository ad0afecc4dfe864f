import { csvText } from '../safe-text.js';
import { dollarsText } from './figures.js';
import type { Report } from './report.js';
import { type Cell, columnsOf, purposeOf } from './report-columns.js';

/** For `report` and for the page's downloads. */
export function reportCsv(report: Pick<Report, 'by' | 'rows' | 'hasMarkup'>): string {
  const columns = columnsOf(report);
  const exact = (cell: Cell) => (typeof cell === 'bigint' ? dollarsText(cell) : cell);
  const records = report.rows.map((row) => [
    ...row.keys,
    purposeOf(row),
    ...columns.map(({ value }) => exact(value(row))),
  ]);
  return csvText([[...report.by, 'purpose', ...columns.map(({ key }) => key)], ...records]);
}
