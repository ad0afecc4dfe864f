import { createRequire } from 'node:module';
import type { DuckDBAppender, DuckDBConnection, DuckDBInstance } from '@duckdb/node-api';

/** DuckDB must never fetch an extension. Those that the store uses are built in. */
const OFFLINE = { autoinstall_known_extensions: 'false', autoload_known_extensions: 'false' };

/** An embedded DuckDB without a file of its own, which would allow only one process. It runs one statement at a time. */
export class Database {
  private constructor(
    private readonly instance: DuckDBInstance,
    readonly connection: DuckDBConnection,
  ) {}

  static async open(settings: Record<string, string>): Promise<Database> {
    const instance = await loadDuckDb().DuckDBInstance.create(':memory:', { ...OFFLINE, ...settings });
    return new Database(instance, await instance.connect());
  }

  async run(sql: string): Promise<void> {
    await this.connection.run(sql);
  }

  /** NULL becomes undefined. Whole numbers become numbers, but in columns whose names end with "picodollars". */
  async all<Row>(sql: string): Promise<Row[]> {
    const reader = await this.connection.runAndReadAll(sql);
    const names = reader.columnNames();
    const isMoney = names.map((name) => /picodollars$/i.test(name));
    return reader.getRows().map((cells) => {
      const row: Record<string, unknown> = {};
      cells.forEach((cell, column) => {
        row[names[column] as string] = plain(cell, isMoney[column]);
      });
      return row as Row;
    });
  }

  /** Rows as DuckDB gives them, which is quicker for very many. */
  async cells(sql: string): Promise<unknown[][]> {
    return (await this.connection.runAndReadAll(sql)).getRows();
  }

  /** For a statement that always gives one row. */
  async one<Row>(sql: string): Promise<Row> {
    return (await this.all<Row>(sql))[0] as Row;
  }

  async append(schema: string, table: string, write: (appender: DuckDBAppender) => void): Promise<void> {
    const appender = await this.connection.createAppender(table, schema);
    try {
      write(appender);
    } finally {
      appender.closeSync();
    }
  }

  close(): void {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}

/** `import` would first scan each of the package's files for its exports, which takes 70 ms. */
function loadDuckDb(): { DuckDBInstance: typeof DuckDBInstance } {
  try {
    return createRequire(import.meta.url)('@duckdb/node-api');
  } catch (cause) {
    const advice = 'Install it with: npm install @duckdb/node-api';
    const reason = (cause as Error).message.split('\n')[0];
    throw new Error(`This command needs DuckDB, an optional dependency. ${advice} (${reason})`, { cause });
  }
}

function plain(cell: unknown, isMoney?: boolean): unknown {
  if (typeof cell === 'bigint') return isMoney ? cell : Number(cell);
  if (cell === null || typeof cell !== 'object') return cell ?? undefined;
  // A list has items, and a decimal its digits as a value.
  const { items, value } = cell as { items?: unknown[]; value?: bigint };
  return items?.map((item) => plain(item)) ?? value;
}

/** A value as SQL. Every text that enters a statement goes through here. */
export function literal(value: string | number): string {
  if (typeof value === 'number') return String(value);
  const parts = value.split('\0').map((part) => `'${part.replaceAll("'", "''")}'`);
  return parts.length === 1 ? (parts[0] as string) : `(${parts.join(' || chr(0) || ')})`;
}

export const literals = (values: Iterable<string | number>): string => Array.from(values, literal).join(', ') || 'NULL';

/** Joins the conditions that are given. */
export const allOf = (...conditions: (string | false | undefined)[]): string =>
  conditions.filter(Boolean).join(' AND ') || 'true';
