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
  const totals = await spend(snapshot, filter, [], { counts: COUNTS, latency: true, markup });
  // Most counts are zero throughout, and there may be very many rows.
  const options = { counts: COUNTS.filter((count) => totals.some((total) => total[count])), latency: true, markup };
  return {
    by,
    hasMarkup: markup !== undefined,
    rows: await spend(snapshot, filter, by, options),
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
