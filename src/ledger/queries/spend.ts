import { COUNT_NAMES } from '../../core/genai/billing.js';
import type { Count, Usage } from '../../core/genai/usage.js';
import type { Snapshot } from '../store/span-index.js';
import type { Spend } from '../store/spend.js';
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
  /** Those to add up besides input and output. */
  counts?: readonly Count[];
  latency?: boolean;
  /** In millionths of the cost. It is rounded for each call, so that any grouping gives the same total. */
  markup?: bigint;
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

/** The fields of `Spend`, over a group of calls. */
export function sumsSql(counts: readonly Count[] = []): string[] {
  const sums = { ...Object.fromEntries(counts.map((count) => [count, COUNT_NAMES[count]])), ...SUMS };
  return Object.entries(sums).map(([field, column]) => {
    const sum = `coalesce(sum(${column}), 0)`;
    return `${column.endsWith('picodollars') ? sum : `${sum}::DOUBLE`} AS ${field}`;
  });
}

/** The one place that totals spend. Rows come in the order of their keys. */
export async function spend(
  { database }: Snapshot,
  filter: Filter,
  by: readonly Dimension[],
  { counts, latency, markup }: SpendOptions = {},
): Promise<SpendRow[]> {
  const figures = sumsSql(counts);
  if (latency) figures.push('quantile_disc(latency_ms, [0.5, 0.95, 0.99]) FILTER (calls = 1) AS latencyMillis');
  if (markup !== undefined) {
    figures.push(`coalesce(sum((picodollars::HUGEINT * ${markup} + 500000) // 1000000), 0) AS markupPicodollars`);
  }
  const groups = by.map(groupSql);
  const keys = groups.map((group, index) =>
    by[index] === 'day' ? `(DATE '1970-01-01' + (${group})::INT)::VARCHAR` : group,
  );
  return database.all<SpendRow>(`
    SELECT [${keys}] AS keys, judge, ${figures}
    FROM store.calls WHERE ${where('calls', filter)}
    GROUP BY ${[...groups, 'judge']} ORDER BY ${[...groups, 'judge']}`);
}

function groupSql(dimension: Dimension): string {
  if (dimension === 'day') return 'ended // 86400000';
  return dimension.startsWith('label.') ? labelSql(dimension.slice('label.'.length)) : dimension;
}
