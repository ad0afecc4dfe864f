import { allOf, literal } from '../../store/database.js';
import type { Snapshot } from '../../store/span-index.js';
import { listText } from '../../store/tables.js';
import { type Counted, type Selection, selectionOf } from '../counted.js';
import { type Filter, ofTenants } from '../filter.js';
import { choose, pageIn, type Query, wordsOf } from '../query.js';
import type { RunList } from '../shapes.js';
import { summariesOf } from './summary.js';

const PAGE_SIZE = 50;

/** What runs are ordered by: a column of theirs, or an aggregate of their selected rows in another table. */
interface Sort {
  table: Counted['table'];
  amount: string;
}

const BY_START: Sort = { table: 'runs', amount: 'started' };
const SORTS: Record<string, Sort> = {
  duration: { table: 'runs', amount: 'duration_ms' },
  tokens: { table: 'calls', amount: 'sum(total_tokens)' },
  cost: { table: 'calls', amount: 'sum(picodollars)' },
  estimate: { table: 'calls', amount: 'sum(estimate_picodollars)' },
  infra: { table: 'calls', amount: 'sum(infra_picodollars)' },
  latency: { table: 'calls', amount: 'max(latency_ms)' },
  score: { table: 'scores', amount: 'min(score)' },
};

export async function listRuns(snapshot: Snapshot, filter: Filter, query: Query): Promise<RunList> {
  const { database } = snapshot;
  const selection = selectionOf(filter, query);
  const order = choose(query, 'order', { asc: 'ASC', desc: 'DESC' }) ?? 'DESC';
  const selected = selectedRuns(selection, choose(query, 'sort', SORTS) ?? BY_START, wordsOf(query.q));
  const readPage = (limit: string) =>
    database.one<{ total: number; stored: number; keys?: number[] }>(`
      WITH selected AS MATERIALIZED (${selected})
      SELECT (SELECT count(*) FROM selected) AS total,
        (SELECT count(*) FROM store.runs WHERE ${ofTenants({ allowedOrg: filter.allowedOrg })}) AS stored,
        array(SELECT run FROM selected ORDER BY amount ${order} NULLS LAST, started DESC, run DESC ${limit}) AS keys`);

  const asked = pageIn(2 ** 40, query, PAGE_SIZE);
  const { total, stored, keys: askedKeys } = await readPage(asked.limit);
  const { limit, ...page } = pageIn(total, query, PAGE_SIZE);
  const keys = limit === asked.limit ? askedKeys : (await readPage(limit)).keys;
  return { ...page, stored, items: await summariesOf(snapshot, keys ?? [], selection) };
}

function selectedRuns(selection: Selection, sort: Sort, words: string[]): string {
  const joins = (['calls', 'scores'] as const)
    .filter((table) => table === selection.table || table === sort.table)
    .map(
      (table) => `${table === selection.table ? 'JOIN' : 'LEFT JOIN'} (
        SELECT run ${table === sort.table ? `, ${sort.amount} AS amount` : ''}
        FROM store.${table} WHERE ${selection[table]} GROUP BY run
      ) USING (run)`,
    );
  return `
    SELECT run, started, ${sort.table === 'runs' ? `${sort.amount} AS amount` : 'amount'}
    FROM (FROM store.runs WHERE ${allOf(selection.runs, ...words.map(searchFor))}) ${joins.join(' ')}`;
}

function searchFor(word: string): string {
  const places = ['search_text', 'org', 'preview', 'conversation'].map(
    (column) => `contains(lower(${column}), ${literal(word)})`,
  );
  // Short words such as "add" or "42" would match ids by chance.
  if (/^[0-9a-f]{8,}$/.test(word)) places.push(`starts_with(trace_id, ${literal(word)})`);
  if (/^[0-9a-f]{16}$/.test(word)) places.push(`contains(span_ids, ${literal(listText([word]))})`);
  return `(${places.join(' OR ')})`;
}
