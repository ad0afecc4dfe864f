import { COUNTS } from '../../core/genai/usage.js';
import { QueryError } from '../query-error.js';
import type { Snapshot } from '../store/span-index.js';
import type { Filter } from './filter.js';
import { type Query, required } from './query.js';
import { reportCsv } from './report-csv.js';
import { DIMENSIONS, type Dimension, spend } from './spend.js';

/** What `spanledger report --by BY --format csv` gives for the same calls. */
export async function costsCsv(snapshot: Snapshot, filter: Filter, query: Query): Promise<{ csv: string }> {
  const by = [required(query, 'by') as Dimension];
  if (!by.every((name) => /^label\../s.test(name) || DIMENSIONS.some((known) => known === name))) {
    throw new QueryError('invalid', `by must be one of ${DIMENSIONS.join(', ')} or label.KEY`);
  }
  const rows = await spend(snapshot, filter, by, { counts: COUNTS, latency: true });
  return { csv: reportCsv({ by, rows, hasMarkup: false }) };
}
