import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { TempFolder } from '../../ledger/files/temp-folder.js';
import { type ResultColumn, resultRows, runSql, writeParquet } from '../../ledger/queries/sql.js';
import { csvText, printable } from '../../ledger/safe-text.js';
import type { Snapshot } from '../../ledger/store/span-index.js';
import { orgDefaultOption, PATHS_HELP } from '../command.js';
import { Input } from '../input.js';
import { type Terminal, tableText } from '../terminal.js';

interface SqlOptions {
  format: keyof typeof FORMATS;
  orgDefault?: string;
}

type Format = (snapshot: Snapshot, sql: string) => AsyncGenerator<string | Buffer>;

const isNumber = ({ type }: ResultColumn): boolean => /^(\w*INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*\))$/.test(type);

const FORMATS = {
  async *table(snapshot, sql) {
    const columns = await runSql(snapshot, sql);
    const lines = [columns.map(({ name }) => name)];
    for await (const rows of resultRows(snapshot.database, columns, false)) {
      for (const row of rows) lines.push(row.map((cell) => cell ?? 'NULL'));
    }
    yield tableText(lines, (column) => !isNumber(columns[column] as ResultColumn));
  },

  async *json(snapshot, sql) {
    const columns = await runSql(snapshot, sql);
    const keys = columns.map(({ name }) => JSON.stringify(name));
    const objectOf = (row: unknown[]): string =>
      printable(`{${row.map((cell, index) => `${keys[index]}: ${cell}`).join(', ')}}`);
    let separator = '\n  ';
    yield '[';
    for await (const rows of resultRows(snapshot.database, columns, true)) {
      yield separator + rows.map(objectOf).join(',\n  ');
      separator = ',\n  ';
    }
    yield '\n]\n';
  },

  async *csv(snapshot, sql) {
    const columns = await runSql(snapshot, sql);
    const numbers = columns.map(isNumber);
    yield csvText([columns.map(({ name }) => name)]);
    for await (const rows of resultRows(snapshot.database, columns, false))
      yield csvText(rows, (column) => !numbers[column]);
  },

  async *parquet(snapshot, sql) {
    const temp = new TempFolder();
    try {
      const path = join(temp.make(), 'result.parquet');
      await writeParquet(snapshot.database, await runSql(snapshot, sql, path), path);
      yield* createReadStream(path);
    } finally {
      temp.remove();
    }
  },
} satisfies Record<string, Format>;

export function declare(program: Command): Command {
  return program
    .command('sql')
    .description('query the views runs, calls, tool_calls and scores')
    .usage('[options] <query> [paths...]')
    .argument('<query...>', `one SELECT in DuckDB's SQL; then ${PATHS_HELP}`)
    .addOption(orgDefaultOption())
    .addOption(new Option('--format <format>', 'output format').choices(Object.keys(FORMATS)).default('table'));
}

export async function run([sql = '', ...paths]: string[], options: SqlOptions, terminal: Terminal): Promise<number> {
  if (options.format === 'parquet' && 'isTTY' in terminal.streams.stdout) {
    throw new Error('Parquet is not text; send it to a file, as with > result.parquet');
  }
  const input = new Input(paths, terminal, options.orgDefault);
  await input.query(async (snapshot) => {
    for await (const part of FORMATS[options.format](snapshot, sql)) if (!(await terminal.write(part))) return;
  });
  return input.status;
}
