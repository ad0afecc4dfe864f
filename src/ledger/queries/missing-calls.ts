import type { Snapshot } from '../store/span-index.js';
import { type Filter, inPeriod, ofTenants } from './filter.js';

/** Consecutive numbers that a writer gave to a tenant's calls, and that no stored call has. */
export interface Gap {
  org: string;
  /** The UTC day on which those calls ended. */
  day: string;
  writer: string;
  first: number;
  last: number;
}

export interface MissingCalls {
  org: string;
  calls: number;
}

/**
 * The calls that were made and are not there. A gap counts only where it is certain: between two calls of one day, or
 * in a recorded range, and wholly within the period. So the absence of other days and tenants raises no alarm. Of the
 * filter only the tenants and the period apply, since nothing else is known of a missing call.
 */
export function gapsInNumbers({ database }: Pick<Snapshot, 'database'>, filter: Filter): Promise<Gap[]> {
  return database.all<Gap>(`
    WITH numbers AS NOT MATERIALIZED (FROM store.numbers WHERE ${ofTenants(filter)} AND org IS NOT NULL),
    -- Counting clears most writers, and spares their numbers the sorting.
    suspects AS MATERIALIZED (
      SELECT org, writer FROM numbers GROUP BY ALL
      HAVING count(*) - count(last) <> max(coalesce(last, first)) - min(first) + 1
    ),
    suspect AS MATERIALIZED (FROM numbers SEMI JOIN suspects USING (org, writer)),
    bounds AS (
      SELECT org, writer, first AS number, ended FROM suspect WHERE last IS NULL
      UNION ALL SELECT org, writer, unnest([0, 1::BIGINT << 60]), NULL FROM suspects
    ),
    gaps AS MATERIALIZED (
      SELECT org, writer, lag(number) OVER sequence + 1 AS low, number - 1 AS high, ended,
        lag(ended) OVER sequence AS before,
        coalesce(before // 86400000 = ended // 86400000 AND ${inPeriod(filter, 'before', 'ended')}, false) AS is_enclosed
      FROM bounds WINDOW sequence AS (PARTITION BY org, writer ORDER BY number) QUALIFY low <= high
    ),
    certain AS (
      SELECT org, writer, low AS first, high AS last, ended FROM gaps WHERE is_enclosed
      UNION
      SELECT org, writer, greatest(low, first), least(high, last), ranges.ended
      FROM gaps JOIN (FROM suspect WHERE last IS NOT NULL AND ${inPeriod(filter, 'started', 'ended')}) ranges
        USING (org, writer)
      WHERE NOT is_enclosed AND first <= high AND last >= low
    )
    SELECT org, epoch_ms(ended)::DATE::VARCHAR AS day, writer, first, last FROM certain ORDER BY ALL`);
}

/** For each tenant that has any. */
export async function missingCalls(snapshot: Snapshot, filter: Filter): Promise<MissingCalls[]> {
  const counts = new Map<string, number>();
  for (const { org, first, last } of await gapsInNumbers(snapshot, filter)) {
    counts.set(org, (counts.get(org) ?? 0) + last - first + 1);
  }
  return Array.from(counts, ([org, calls]) => ({ org, calls }));
}
