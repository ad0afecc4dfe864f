import { type Database, literal, literals } from '../store/database.js';
import type { Snapshot } from '../store/span-index.js';
import { VIEWS } from './views.js';

export interface ResultColumn {
  name: string;
  type: string;
}

const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/**
 * Runs a user's query into the table `result`, and gives its columns. From then on this database can touch no file
 * but the index's and `outFile`.
 */
export async function runSql({ database, paths }: Snapshot, sql: string, outFile?: string): Promise<ResultColumn[]> {
  const views = Object.entries(VIEWS).map(([name, select]) => `CREATE VIEW ${name} AS ${select};`);
  await database.run(`
    ${views.join('')}
    SET TimeZone = 'UTC';
    SET allowed_paths = [${literals([...paths, outFile ?? ':none:'])}];
    SET enable_external_access = false;
    SET lock_configuration = true`);
  try {
    // `query` takes one SELECT and nothing else.
    await database.run(`CREATE TABLE result AS FROM query(${literal(sql)})`);
  } catch (error) {
    // What follows points into our statement, not the user's.
    const [cause = ''] = (error as Error).message.split('\n\nLINE ');
    const advice = cause.includes('single SELECT') ? '; spanledger sql only reads' : '';
    throw new Error(cause.replaceAll(/\s*\n\s*/g, ' ') + advice);
  }
  return database.all('SELECT column_name AS name, column_type AS type FROM (DESCRIBE result)');
}

/** The result's rows, some at a time, with each value as exact text: plain, or as JSON. */
export async function* resultRows(database: Database, columns: ResultColumn[], asJson: boolean) {
  const cells = columns.map(({ name, type }) => {
    const column = quoted(name);
    if (type.startsWith('DECIMAL')) return `regexp_replace(${column}::VARCHAR, '(\\.\\d*[1-9])0+$|\\.0+$', '\\1')`;
    if (asJson && /^(DOUBLE|FLOAT)$/.test(type)) return `CASE WHEN isfinite(${column}) THEN ${column}::VARCHAR END`;
    if (/^U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?$/.test(type) || !(asJson || /[[(]/.test(type)))
      return `${column}::VARCHAR`;
    return `to_json(${column})::VARCHAR`;
  });
  const result = await database.connection.stream(`SELECT ${cells} FROM result`);
  for await (const chunk of result) yield chunk.getRows() as (string | null)[][];
}

export async function writeParquet(database: Database, columns: ResultColumn[], path: string): Promise<void> {
  // A sum of whole numbers is a HUGEINT, which Parquet would round to a double.
  const cells = columns.map(
    ({ name, type }) => `${quoted(name)}${type === 'HUGEINT' ? '::DECIMAL(38, 0)' : ''} AS ${quoted(name)}`,
  );
  await database.run(`COPY (SELECT ${cells} FROM result) TO ${literal(path)} (FORMAT parquet, COMPRESSION zstd)`);
}
