import type { Totals } from '../../ledger/queries/shapes.js';
import { useQuery } from '../address.js';
import { BEHIND } from '../filter/behind.js';
import type { Query } from '../filter/filter.js';
import { count, dollars } from '../format.js';

/** What the bars show. */
export interface Measure {
  title: string;
  /** Undefined if it is unknown, which gets no bar. */
  of(totals: Totals): number | undefined;
  format(value: number): string;
  behind: Query;
}

const COST: Measure = { title: 'Cost', of: ({ usd }) => usd, format: (usd) => dollars(usd), behind: BEHIND.cost };
const OTHERS = new Map<string, Measure>([
  ['tokens', { title: 'Tokens', of: ({ tokens }) => tokens, format: count, behind: BEHIND.tokens }],
  ['calls', { title: 'Calls', of: ({ calls }) => calls, format: count, behind: BEHIND.cost }],
]);

export const MEASURE_CHOICES = Array.from(OTHERS, ([name, { title }]): [string, string] => [name, title]);

export const useMeasure = (): Measure => OTHERS.get(useQuery().measure ?? '') ?? COST;
