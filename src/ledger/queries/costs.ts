import type { Snapshot } from '../store/span-index.js';
import { sumOf } from '../store/spend.js';
import { choices } from './choices.js';
import { totalsOf } from './figures.js';
import type { Filter } from './filter.js';
import { missingCalls } from './missing-calls.js';
import { scores } from './scores.js';
import type { Costs } from './shapes.js';
import { type SpendRow, spend } from './spend.js';

export async function costs(snapshot: Snapshot, filter: Filter): Promise<Costs> {
  const byOrg = await spend(snapshot, filter, ['org']);
  // There are few of these together, and one pass over the calls is quicker than three.
  const byRest = await spend(snapshot, filter, ['agent', 'model', 'day']);
  const agents = byOrg.filter(({ judge }) => !judge);
  return {
    orgs: (await choices(snapshot, filter)).orgs,
    total: totalsOf(sumOf(agents)),
    withoutTenant: totalsOf(sumOf(agents.filter(({ keys }) => keys[0] === undefined))),
    judges: totalsOf(sumOf(byOrg.filter(({ judge }) => judge))),
    invalidSpans: sumOf(byOrg).invalidSpans,
    missingCalls: await missingCalls(snapshot, filter),
    by: { org: byKey(byOrg, 0), agent: byKey(byRest, 0), model: byKey(byRest, 1), day: byKey(byRest, 2) },
    scores: await scores(snapshot, filter),
  };
}

/** The agents' spend by one of the rows' keys, in its order. */
function byKey(rows: SpendRow[], index: number): Costs['by']['org'] {
  const groups = new Map<string | undefined, SpendRow[]>();
  for (const row of rows) {
    if (row.judge || !(row.calls > 0 || row.picodollars > 0n || row.unpricedCalls > 0)) continue;
    if (!groups.get(row.keys[index])?.push(row)) groups.set(row.keys[index], [row]);
  }
  return [...groups.keys()].sort().map((name) => ({ name, totals: totalsOf(sumOf(groups.get(name) ?? [])) }));
}
