import { allOf, literal } from '../../store/database.js';
import type { Snapshot } from '../../store/span-index.js';
import { listText } from '../../store/tables.js';
import { choices } from '../choices.js';
import { type Filter, where } from '../filter.js';
import { choose, pageIn, type Query, wordsOf } from '../query.js';
import type { RunList } from '../shapes.js';
import { summariesOf } from './summary.js';

const PAGE_SIZE = 50;

const SORT_KEYS = { duration: 'duration_ms', tokens: 'coalesce(total_tokens, 0)', cost: 'coalesce(picodollars, 0)' };

const FLAGS = {
  violations: 'violations > 0',
  scores: 'scores > 0',
  unpriced: 'coalesce(unpriced_calls, calls_without_usage) > 0',
  invalid: 'invalid_spans > 0',
};

export async function listRuns(snapshot: Snapshot, filter: Filter, query: Query): Promise<RunList> {
  const { database } = snapshot;
  const key = choose(query, 'sort', SORT_KEYS) ?? 'started';
  const order = choose(query, 'order', { asc: 'ASC', desc: 'DESC' }) ?? 'DESC';
  const condition = allOf(where('runs', filter), choose(query, 'has', FLAGS), ...wordsOf(query.q).map(searchFor));
  const { total } = await database.one<{ total: number }>(
    `SELECT count(*) AS total FROM store.runs WHERE ${condition}`,
  );
  const { limit, ...page } = pageIn(total, query, PAGE_SIZE);
  const runs = await database.all<{ run: number }>(`
    SELECT run FROM store.runs WHERE ${condition} ORDER BY ${key} ${order}, started DESC, run DESC ${limit}`);
  const items = await summariesOf(
    snapshot,
    runs.map(({ run }) => run),
  );
  return { ...page, items, ...(await choices(snapshot, filter)) };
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
