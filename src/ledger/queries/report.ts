import { COUNTS } from '../../core/genai/usage.js';
import { literals } from '../store/database.js';
import type { Snapshot } from '../store/span-index.js';
import type { Filter } from './filter.js';
import { type MissingCalls, missingCalls } from './missing-calls.js';
import { type Dimension, type SpendRow, spend } from './spend.js';

export interface Report {
  by: readonly Dimension[];
  hasMarkup: boolean;
  rows: SpendRow[];
  /** The agents' and the judges'. */
  totals: SpendRow[];
  withoutTenant: SpendRow[];
  missingCalls: MissingCalls[];
  /** The filter's tenants of which there is no trace, in any period. */
  unknownOrgs: string[];
}

export async function report(snapshot: Snapshot, filter: Filter, by: Dimension[], markup?: bigint): Promise<Report> {
  const options = { counts: COUNTS, latency: true, markup };
  const all = await spend(snapshot, filter, by, { ...options, totals: true });
  const totals = all.filter(({ keys }) => keys.length === 0);
  return {
    by,
    hasMarkup: markup !== undefined,
    rows: all.filter(({ keys }) => keys.length === by.length),
    totals,
    withoutTenant: filter.orgs ? [] : await spend(snapshot, { ...filter, orgs: [null] }, [], options),
    missingCalls: await missingCalls(snapshot, filter),
    unknownOrgs: filter.orgs?.length === 1 && totals.length > 0 ? [] : await unknownOrgs(snapshot, filter),
  };
}

async function unknownOrgs({ database }: Snapshot, filter: Filter): Promise<string[]> {
  const orgs = (filter.orgs ?? []).filter((org) => org !== null);
  if (orgs.length === 0) return [];
  const tables = ['runs', 'numbers', 'threads'].map(
    (table) => `SELECT org FROM store.${table} WHERE org IN (${literals(orgs)})`,
  );
  const known = await database.all<{ org: string }>(tables.join(' UNION '));
  return orgs.filter((org) => !known.some((row) => row.org === org));
}
