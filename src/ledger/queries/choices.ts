import type { Snapshot } from '../store/span-index.js';
import { listItems } from '../store/tables.js';
import { type Filter, ofTenants } from './filter.js';

const MAX_CHOICES = 1000;

/** What the page offers to filter by, and how many runs there are. Only the filter's allowed tenant applies. */
export function choices({ database }: Snapshot, { allowedOrg }: Filter) {
  const sorted = (names: string): string =>
    `(SELECT coalesce(list(name ORDER BY name), []) FROM (
      SELECT DISTINCT name FROM (${names}) t(name) WHERE name <> '' ORDER BY name LIMIT ${MAX_CHOICES}))`;
  return database.one<{ stored: number; orgs: string[]; agents: string[] }>(`
    WITH kinds AS MATERIALIZED (
      SELECT org, agents, count(*) AS runs FROM store.runs WHERE ${ofTenants({ allowedOrg })} GROUP BY ALL
    )
    SELECT (SELECT coalesce(sum(runs), 0) FROM kinds) AS stored,
      ${sorted('SELECT org FROM kinds')} AS orgs,
      ${sorted(`SELECT unnest(${listItems('agents')}) FROM kinds`)} AS agents`);
}
