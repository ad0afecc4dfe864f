import type { Snapshot } from '../store/span-index.js';
import { listItems } from '../store/tables.js';
import { type Filter, labelSql, ofTenants } from './filter.js';
import { choose, type Query, required } from './query.js';
import type { Choices } from './shapes.js';

const MAX_CHOICES = 1000;

/** Where a field's values are. `value` takes them out of a column that holds several. */
interface Source {
  table: string;
  column: string;
  value?: string;
}

const SOURCES: Record<string, Source> = {
  org: { table: 'runs', column: 'org' },
  agent: { table: 'runs', column: 'agents', value: `unnest(${listItems('agents')})` },
  errorType: { table: 'runs', column: 'error_type' },
  model: { table: 'calls', column: 'model' },
  provider: { table: 'calls', column: 'provider' },
  label: { table: 'calls', column: 'labels', value: 'unnest(json_keys(labels))' },
  judge: { table: 'scores', column: 'judge' },
  node: { table: 'scores', column: 'node' },
};

/** What the page offers for the field `of`. Only the filter's tenants apply. */
export async function choices({ database }: Snapshot, filter: Filter, query: Query): Promise<Choices> {
  const key = /^label\.(.+)/s.exec(required(query, 'of'))?.[1];
  const source = key ? { table: 'calls', column: 'labels', value: labelSql(key) } : choose(query, 'of', SOURCES);
  const { table, column, value = column } = source as Source;
  const rows = await database.all<{ name: string }>(`
    SELECT DISTINCT name FROM (
      SELECT ${value} AS name FROM (SELECT DISTINCT ${column} FROM store.${table} WHERE ${ofTenants(filter)})
    ) WHERE name <> '' ORDER BY name LIMIT ${MAX_CHOICES}`);
  return { values: rows.map(({ name }) => name) };
}
