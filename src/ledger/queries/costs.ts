import * as z from 'zod/mini';
import { QueryError } from '../query-error.js';
import { scoresOf } from '../store/scores.js';
import type { SpanIndex } from '../store/span-index.js';
import { sumOf, totalsOf } from '../store/totals.js';
import type { Query } from './query.js';
import { choicesOf } from './runs/list.js';
import type { Costs } from './shapes.js';
import type { Dimension, SpendRow } from './spend/row.js';

const DAY_MILLIS = 86_400_000;
const DAY = z.iso.date();

export function costs(index: SpanIndex, { org, from = '0001-01-01', to = '9999-12-31' }: Query): Costs {
  if (!DAY.safeParse(from).success || !DAY.safeParse(to).success) {
    throw new QueryError('invalid', 'from and to must be days, such as 2026-03-31');
  }
  const keep = ({ day = '', org: own }: SpendRow): boolean => (!org || own === org) && day >= from && day <= to;
  const by = (dimension: Dimension) =>
    index.spending
      .rows([dimension], (row) => !row.judge && keep(row))
      .filter((row) => row.calls > 0 || row.picodollars > 0n || row.unpricedCalls > 0)
      .map((row) => ({ name: row[dimension], totals: totalsOf(row) }));
  const rows = index.spending.rows(['org'], keep);
  const [start, end] = [Date.parse(from), Date.parse(to) + DAY_MILLIS];
  const evaluations = index.evaluations.filter((each) => {
    const ended = each.start + each.duration;
    return (!org || each.labels.org === org) && ended >= start && ended < end;
  });
  return {
    orgs: choicesOf(index.orgs),
    total: totalsOf(sumOf(rows.filter((row) => !row.judge))),
    withoutTenant: totalsOf(sumOf(rows.filter((row) => row.org === undefined))),
    judges: totalsOf(sumOf(rows.filter((row) => row.judge))),
    invalidSpans: sumOf(rows).invalidSpans,
    by: { org: by('org'), agent: by('agent'), model: by('model'), day: by('day') },
    scores: scoresOf(evaluations, true),
  };
}
