// What each figure adds to the filter, to list the runs behind it: the worst or dearest first.
import { matching, type Query } from './filter.js';

const WORST_FIRST = { sort: 'score', order: 'asc' };

export const BEHIND = {
  cost: { has: 'calls', sort: 'cost' },
  tokens: { has: 'calls', sort: 'tokens' },
  judgeSpend: { has: 'judgeCalls', sort: 'cost' },
  unpriced: { has: 'unpriced', sort: 'tokens' },
  estimates: { has: 'estimates', sort: 'estimate' },
  infra: { has: 'infra', sort: 'infra' },
  latency: { has: 'timed', sort: 'latency' },
  invalid: { has: 'invalid' },
  scores: { has: 'scores', ...WORST_FIRST },
  judgeFailures: { has: 'judgeFailures' },
} satisfies Record<string, Query>;

/** One row of a breakdown. */
export const group = (dimension: string, name: string | undefined): Query =>
  dimension === 'day' ? { from: name, to: name } : matching(dimension, name);

/** One bar of a histogram, within the range that the filter already has. */
export function bin({ min, below }: { min: number; below?: number }, filter: Query): Query {
  const upper = Math.min(below ?? Infinity, Number(filter.belowScore ?? Infinity));
  return {
    minScore: String(Math.max(min, Number(filter.minScore ?? 0))),
    belowScore: upper === Infinity ? undefined : String(upper),
  };
}
