import type { Snapshot } from '../store/span-index.js';
import { type Spend, sumOf } from '../store/spend.js';
import { COUNTED } from './counted.js';
import { totalsOf } from './figures.js';
import { type Filter, labelSql, where } from './filter.js';
import { type Query, required } from './query.js';
import { scores } from './scores.js';
import type { Costs, LabelCosts, Latencies, SpendGroup } from './shapes.js';
import { type SpendRow, spend, sumsSql } from './spend.js';

const MAX_LABEL_VALUES = 200;

export async function costs(snapshot: Snapshot, filter: Filter): Promise<Costs> {
  const byOrg = await spend(snapshot, filter, ['org']);
  // There are few of these together, and one pass over the calls is quicker than four.
  const byRest = await spend(snapshot, filter, ['agent', 'model', 'provider', 'day']);
  const agents = byOrg.filter(({ judge }) => !judge);
  return {
    total: totalsOf(sumOf(agents)),
    withoutTenant: totalsOf(sumOf(agents.filter(({ keys }) => keys[0] === undefined))),
    judges: totalsOf(sumOf(byOrg.filter(({ judge }) => judge))),
    invalidSpans: sumOf(byOrg).invalidSpans,
    by: {
      org: byKey(byOrg, 0),
      agent: byKey(byRest, 0),
      model: byKey(byRest, 1),
      provider: byKey(byRest, 2),
      day: byKey(byRest, 3),
    },
    scores: await scores(snapshot, filter),
  };
}

/** The agents' spend by one of the rows' keys, in its order. */
function byKey(rows: SpendRow[], index: number): SpendGroup[] {
  const groups = new Map<string | undefined, SpendRow[]>();
  for (const row of rows) {
    if (row.judge || !(row.calls > 0 || row.picodollars > 0n || row.unpricedCalls > 0 || row.infraPicodollars > 0n))
      continue;
    if (!groups.get(row.keys[index])?.push(row)) groups.set(row.keys[index], [row]);
  }
  return [...groups.keys()].sort().map((name) => ({ name, totals: totalsOf(sumOf(groups.get(name) ?? [])) }));
}

/** A label such as `user` can have a million values, so only the dearest leave the database. */
export async function labelCosts({ database }: Snapshot, filter: Filter, query: Query): Promise<LabelCosts> {
  const rows = await database.all<Spend & { name?: string; total: number }>(`
    SELECT ${labelSql(required(query, 'key'))} AS name, ${sumsSql()}, count(*) OVER () AS total
    FROM store.calls WHERE ${where('calls', filter)} AND ${COUNTED.calls.condition}
    GROUP BY name ORDER BY picodollars DESC, name LIMIT ${MAX_LABEL_VALUES}`);
  return { groups: rows.map((row) => ({ name: row.name, totals: totalsOf(row) })), total: rows[0]?.total ?? 0 };
}

export async function latencies({ database }: Snapshot, filter: Filter): Promise<Latencies> {
  const models = await database.all<Latencies['models'][number]>(`
    SELECT model AS name, quantile_disc(latency_ms, [0.5, 0.95, 0.99]) AS percentiles
    FROM store.calls WHERE ${where('calls', filter)} AND ${COUNTED.timed.condition}
    GROUP BY model ORDER BY percentiles[2] DESC, model`);
  return { models };
}
