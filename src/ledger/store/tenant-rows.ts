import { type Database, literal } from './database.js';
import { TABLE_NAMES, TABLES, type TableName } from './tables.js';

const VARIABLE = 'allowed_org';

const hasTenants = (table: TableName): boolean => 'org' in TABLES[table];

/** The condition of a table's view. `traces` has no tenant: its readers pick runs by the filter's `allowedOrg`. */
export const allowedRows = (table: TableName): string =>
  hasTenants(table) ? `getvariable('${VARIABLE}') IS NULL OR org = getvariable('${VARIABLE}')` : 'true';

/** While `query` runs, the views show one tenant's rows, whatever it asks for. It must have the index's turn. */
export async function onlyTenant<Answer>(database: Database, org: string, query: () => Promise<Answer>) {
  await database.run(`SET VARIABLE ${VARIABLE} = ${literal(org)}`);
  try {
    return await query();
  } finally {
    await database.run(`RESET VARIABLE ${VARIABLE}`);
  }
}

/** Figures that change when the visible spans do. Keys will not serve: they change with any span of a trace. */
export function digestOfRows(database: Database): Promise<object> {
  const counts = TABLE_NAMES.filter(hasTenants).map((table) => `(SELECT count(*) FROM store.${table}) AS ${table}`);
  return database.one(`
    SELECT ${counts}, sum(spans) AS spans, sum(picodollars)::VARCHAR AS cost, count(preview) AS previews
    FROM store.runs`);
}
