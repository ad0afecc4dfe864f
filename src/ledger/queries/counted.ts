import { allOf } from '../store/database.js';
import { type Filter, where } from './filter.js';
import { choose, type Query } from './query.js';

export interface Counted {
  table: 'runs' | 'calls' | 'scores';
  condition: string;
}

/** The rows of `store.calls` that reports, `sql` and statements all count. */
export const SPENDS = 'coalesce(calls, unpriced_calls, picodollars, infra_picodollars) IS NOT NULL';

/** The rows that each kind of figure counts. A link names one as `has`, and lists the runs with such a row. */
export const COUNTED = {
  calls: { table: 'calls', condition: `NOT judge AND ${SPENDS}` },
  judgeCalls: { table: 'calls', condition: `judge AND ${SPENDS}` },
  timed: { table: 'calls', condition: 'NOT judge AND calls = 1 AND latency_ms IS NOT NULL' },
  unpriced: { table: 'calls', condition: 'NOT judge AND coalesce(unpriced_calls, calls_without_usage) > 0' },
  estimates: { table: 'calls', condition: 'NOT judge AND estimate_picodollars > 0' },
  infra: { table: 'calls', condition: 'NOT judge AND infra_picodollars > 0' },
  invalid: { table: 'calls', condition: 'invalid_spans > 0' },
  scores: { table: 'scores', condition: 'score IS NOT NULL' },
  judgeFailures: { table: 'scores', condition: 'score IS NULL' },
  violations: { table: 'runs', condition: 'violations > 0' },
} satisfies Record<string, Counted>;

/** What a list of runs is about: which runs, and which of their calls and scores. */
export interface Selection {
  /** The table in which a run must have a selected row. */
  table: Counted['table'];
  calls: string;
  scores: string;
  runs: string;
}

export function selectionOf(filter: Filter, query: Query): Selection {
  const counted = choose<Counted>(query, 'has', COUNTED);
  const table = counted?.table ?? 'runs';
  const rows = (own: Counted['table'], otherwise?: string): string =>
    allOf(where(own, filter), own === table ? counted?.condition : otherwise);
  return {
    table,
    calls: rows('calls', COUNTED.calls.condition),
    scores: rows('scores'),
    // A call or a score has its own day, agent and labels, which need not be its run's.
    runs: table === 'runs' ? rows('runs') : where('runs', { allowedOrg: filter.allowedOrg }),
  };
}
