import { COUNT_NAMES } from '../../core/genai/billing.js';
import type { Count, Usage } from '../../core/genai/usage.js';
import type { Snapshot } from '../store/span-index.js';
import { noSpend, type Spend } from '../store/spend.js';
import { type Filter, labelSql, where } from './filter.js';

export const DIMENSIONS = ['org', 'agent', 'model', 'provider', 'conversation', 'day'] as const;
export type Dimension = (typeof DIMENSIONS)[number] | `label.${string}`;

export interface SpendRow extends Spend, Omit<Usage, keyof Spend> {
  /** One for each dimension. It is undefined where the spans have none, as for spend without a tenant. */
  keys: (string | undefined)[];
  /** A judge's spend never shares a row with an agent's. */
  judge: boolean;
  /** Unpriced calls whose usage is known to leave something out. */
  partialUsageCalls: number;
  /** The median and the 95th and 99th percentiles, by nearest rank, of the calls whose length is known. */
  latencyMillis?: [number, number, number];
  markupPicodollars?: bigint;
}

export interface SpendOptions {
  /** Those to add up besides input and output. One that no stored call has is left out. */
  counts?: readonly Count[];
  latency?: boolean;
  /** In millionths of the cost. It is rounded for each call, so that any grouping gives the same total. */
  markup?: bigint;
  /** Adds the agents' and the judges' totals from the same pass, as last rows without keys. */
  totals?: boolean;
}

const SUMS = {
  calls: 'calls',
  inputTokens: 'input_tokens',
  outputTokens: 'output_tokens',
  totalTokens: 'total_tokens',
  unpricedCalls: 'unpriced_calls',
  callsWithoutUsage: 'calls_without_usage',
  partialUsageCalls: 'partial_usage_calls',
  invalidSpans: 'invalid_spans',
  picodollars: 'picodollars',
  estimatePicodollars: 'estimate_picodollars',
  infraPicodollars: 'infra_picodollars',
};

const PERCENTILES = [1, 2, 3].map(
  (nth) => `(quantile_disc(CASE WHEN calls = 1 THEN latency_ms END, [0.5, 0.95, 0.99]))[${nth}]`,
);

const isMoney = (column: string): boolean => column.endsWith('picodollars');
const sumSql = (column: string): string => `coalesce(sum(${column}), 0)::${isMoney(column) ? 'HUGEINT' : 'DOUBLE'}`;

/** The fields of `Spend`, over a group of calls. */
export const sumsSql = (): string[] => Object.entries(SUMS).map(([field, column]) => `${sumSql(column)} AS ${field}`);

/** The one place that totals spend. Rows come in the order of their keys. */
export async function spend(
  { database, callColumns }: Snapshot,
  filter: Filter,
  by: readonly Dimension[],
  { counts = [], latency, markup, totals }: SpendOptions = {},
): Promise<SpendRow[]> {
  const filled = await callColumns();
  const columns = { ...Object.fromEntries(counts.map((count) => [count, COUNT_NAMES[count]])), ...SUMS };
  const sums = Object.entries(columns).flatMap(([field, column]) =>
    filled.has(column) ? { field, sql: sumSql(column) } : [],
  );
  if (markup !== undefined) {
    const sql = `coalesce(sum((picodollars::HUGEINT * ${markup} + 500000) // 1000000), 0)`;
    sums.push({ field: 'markupPicodollars', sql });
  }

  // Lists are slow to take out of the database, so each key and each percentile has a column.
  const groups = by.map((_, index) => `group_${index}`);
  const keys = groups.map((group, index) => (by[index] === 'day' ? dayText(group) : group));
  const isTotal = by.length > 0 ? `grouping(${groups[0]}) = 1` : 'false';
  const rows = await database.cells(`
    SELECT ${[isTotal, 'judge', ...keys, ...sums.map(({ sql }) => sql), ...(latency ? PERCENTILES : [])]}
    FROM (SELECT ${['*', ...by.map((dimension, index) => `${groupSql(dimension)} AS ${groups[index]}`)]}
      FROM store.calls WHERE ${where('calls', filter)})
    GROUP BY GROUPING SETS ((${[...groups, 'judge']}) ${totals && by.length > 0 ? ', (judge)' : ''})
    ORDER BY ${[1, ...groups, 'judge']}`);

  return rows.map((cells) => {
    const row = noSpend() as Spend & Record<string, unknown>;
    let next = 2 + by.length;
    row.keys = cells[0] ? [] : cells.slice(2, next).map((key) => key ?? undefined);
    row.judge = cells[1];
    row.partialUsageCalls = 0;
    for (const { field } of sums) row[field] = cells[next++];
    if (latency && cells[next] !== null) row.latencyMillis = cells.slice(next);
    return row as unknown as SpendRow;
  });
}

const dayText = (days: string): string => `(DATE '1970-01-01' + ${days}::INT)::VARCHAR`;

function groupSql(dimension: Dimension): string {
  if (dimension === 'day') return 'ended // 86400000';
  return dimension.startsWith('label.') ? labelSql(dimension.slice('label.'.length)) : dimension;
}
