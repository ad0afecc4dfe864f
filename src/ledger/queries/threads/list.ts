import { allOf, literal } from '../../store/database.js';
import { readBack, type StoredSpan } from '../../store/read-back.js';
import type { Snapshot } from '../../store/span-index.js';
import { type Filter, inPeriod, is, ofTenants, where } from '../filter.js';
import { found, pageIn, type Query, wordsOf } from '../query.js';
import type { BusEntry, Page, ThreadSummary } from '../shapes.js';
import { entriesOf } from './entries.js';

const THREADS_A_PAGE = 100;

/** A thread is listed if the filter selects any of its commits or runs. */
export async function listThreads({ database }: Snapshot, filter: Filter, query: Query): Promise<Page<ThreadSummary>> {
  const words = wordsOf(query.find).map(
    (word) => `contains(lower(concat_ws(' ', org, scope, thread)), ${literal(word)})`,
  );
  const threads = `
    SELECT org, scope, thread, count_if(is_commit) AS commits, count_if(NOT is_commit) AS runs, max(ended) AS last
    FROM store.threads WHERE ${allOf(ofTenants(filter), is('thread', filter.conversation), ...words)}
    GROUP BY org, scope, thread HAVING bool_or(${allOf(inPeriod(filter), throughRuns(filter))})`;
  const { total } = await database.one<{ total: number }>(`SELECT count(*) AS total FROM (${threads})`);
  const { limit, ...page } = pageIn(total, query, THREADS_A_PAGE);
  return { ...page, items: await database.all(`${threads} ORDER BY last DESC, org, scope, thread ${limit}`) };
}

/** A commit between runs has no run, so the runs are asked only about what a thread's own rows do not say. */
function throughRuns({ from, to, orgs, conversation, ...rest }: Filter): string | false {
  const condition = where('runs', rest);
  const asksNothing = condition === where('runs', { allowedOrg: rest.allowedOrg });
  return !asksNothing && `key IN (SELECT key FROM store.runs WHERE ${condition})`;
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
