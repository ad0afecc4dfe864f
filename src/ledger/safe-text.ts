import { stringify } from 'csv-stringify/sync';

// Besides the controls, the characters that reorder or break the text around them.
const CONTROLS = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Spells control characters as JSON does, so JSON text keeps its meaning and any other text stays text. */
export function printable(text: string): string {
  return text.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** A text that a spreadsheet would run as a formula gets `'` before it. */
export const csvCell = (text: string): string => printable(text).replace(/^[=+\-@＝＋－＠]/, "'$&");

/** Texts are made safe in the columns that `isText`. */
export function csvText(rows: unknown[][], isText = (_column: number) => true): string {
  const safe = (cell: unknown, column: number) => (typeof cell === 'string' && isText(column) ? csvCell(cell) : cell);
  return stringify(rows.map((row) => row.map(safe)));
}
