import { allOf, literal } from '../../store/database.js';
import { readBack, type StoredSpan } from '../../store/read-back.js';
import type { Snapshot } from '../../store/span-index.js';
import { type Filter, is, ofTenants } from '../filter.js';
import { found, pageIn, type Query, wordsOf } from '../query.js';
import type { BusEntry, Page, ThreadSummary } from '../shapes.js';
import { entriesOf } from './entries.js';

const THREADS_A_PAGE = 100;

/** The query's own `org` names the selected thread, so only the filter's allowed tenant applies. */
export async function listThreads(
  { database }: Snapshot,
  { allowedOrg }: Filter,
  query: Query,
): Promise<Page<ThreadSummary>> {
  const words = wordsOf(query.find).map(
    (word) => `contains(lower(concat_ws(' ', org, scope, thread)), ${literal(word)})`,
  );
  const threads = `
    SELECT org, scope, thread, count_if(is_commit) AS commits, count_if(NOT is_commit) AS runs, max(ended) AS last
    FROM store.threads WHERE ${allOf(ofTenants({ allowedOrg }), ...words)} GROUP BY org, scope, thread`;
  const { total } = await database.one<{ total: number }>(`SELECT count(*) AS total FROM (${threads})`);
  const { limit, ...page } = pageIn(total, query, THREADS_A_PAGE);
  return { ...page, items: await database.all(`${threads} ORDER BY last DESC, org, scope, thread ${limit}`) };
}

/** A thread's commits and raw events, read from the record. */
export async function openThread(snapshot: Snapshot, { allowedOrg }: Filter, query: Query): Promise<BusEntry[]> {
  const { org = '', scope = null, thread = '' } = query;
  const stored = await snapshot.database.all<StoredSpan>(`
    SELECT trace_id AS traceId, span_id AS spanId, file, position FROM store.threads
    WHERE ${allOf(ofTenants({ allowedOrg }), is('org', org), is('scope', scope), is('thread', thread))}`);
  found(stored[0], 'thread');
  return entriesOf(await readBack(snapshot, stored));
}
