import { UNAVAILABLE } from '../../core/events/attributes.js';
import { COUNT_NAMES } from '../../core/genai/billing.js';
import { COUNTS, type Count } from '../../core/genai/usage.js';
import { knownPicodollars, knowsTokens } from './figures.js';
import type { SpendRow } from './spend.js';

/** A bigint is picodollars. */
export type Cell = number | bigint | typeof UNAVAILABLE;

export interface Column {
  /** In JSON and CSV. */
  key: string;
  /** In the table, which leaves out a column without one. */
  title?: string;
  value(row: SpendRow): Cell;
  /** The table leaves it out while it is zero or unknown in the totals. */
  rare?: boolean;
}

const FIRST_COUNTS = { inputTokens: 'Input', cachedTokens: 'Cached', outputTokens: 'Output' };

function countColumn(count: Count, title?: string): Column {
  const key = COUNT_NAMES[count];
  return {
    key,
    title: title ?? key[0]?.toUpperCase() + key.slice(1).replace('_tokens', '').replaceAll('_', ' '),
    value: (row) => (knowsTokens(row, 'parts') ? (row[count] ?? 0) : UNAVAILABLE),
    rare: count !== 'inputTokens' && count !== 'outputTokens',
  };
}

function latencyColumn(percentile: number, index: number): Column {
  return {
    key: `latency_p${percentile}_ms`,
    title: percentile < 99 ? `p${percentile} ms` : undefined,
    value: ({ latencyMillis }) => latencyMillis?.[index] ?? UNAVAILABLE,
    rare: true,
  };
}

export const cost = (row: SpendRow): bigint | typeof UNAVAILABLE => knownPicodollars(row) ?? UNAVAILABLE;

/** Scripts may read CSV by position, so new columns go last. */
export const COLUMNS: Column[] = [
  { key: 'calls', title: 'Calls', value: (row) => row.calls },
  ...Object.entries(FIRST_COUNTS).map(([count, title]) => countColumn(count as Count, title)),
  { key: 'total_tokens', title: 'Tokens', value: (row) => (knowsTokens(row, 'total') ? row.totalTokens : UNAVAILABLE) },
  { key: 'cost_usd', title: 'USD', value: cost },
  { key: 'infra_cost_usd', title: 'Infra USD', value: (row) => row.infraPicodollars, rare: true },
  { key: 'unpriced_calls', title: 'Unpriced', value: (row) => row.unpricedCalls },
  { key: 'calls_without_usage', title: 'No usage', value: (row) => row.callsWithoutUsage },
  { key: 'invalid_spans', title: 'Invalid', value: (row) => row.invalidSpans },
  { key: 'calls_with_partial_usage', title: 'Partial usage', value: (row) => row.partialUsageCalls, rare: true },
  { key: 'estimate_usd', title: 'Estimate USD', value: (row) => row.estimatePicodollars, rare: true },
  ...[50, 95, 99].map(latencyColumn),
  ...COUNTS.filter((count) => !(count in FIRST_COUNTS)).map((count) => countColumn(count)),
];

const ifPriced = (amount: (row: SpendRow) => bigint) => (row: SpendRow) =>
  cost(row) === UNAVAILABLE ? UNAVAILABLE : amount(row);

export const MARKUP_COLUMNS: Column[] = [
  { key: 'markup_usd', title: 'Markup USD', value: ifPriced((row) => row.markupPicodollars ?? 0n) },
  { key: 'billed_usd', title: 'Billed USD', value: ifPriced((row) => row.picodollars + (row.markupPicodollars ?? 0n)) },
];

export const purposeOf = ({ judge }: SpendRow): string => (judge ? 'evaluation' : 'agent');
export const columnsOf = ({ hasMarkup }: { hasMarkup: boolean }): Column[] =>
  hasMarkup ? [...COLUMNS, ...MARKUP_COLUMNS] : COLUMNS;
