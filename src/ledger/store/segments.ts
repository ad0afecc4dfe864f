import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Stamp, stampOf } from '../files/stamp.js';
import { type Database, literal, literals } from './database.js';
import { rowsOf, writeRows } from './rows.js';
import { TABLE_NAMES, TABLES, type TableName } from './tables.js';
import { allowedRows } from './tenant-rows.js';
import type { Trace } from './trace.js';

/** The rows of about this many spans are kept in memory, and make a full segment. */
export const SEGMENT_SPANS = 100_000;
const SEGMENTS_A_MERGE = 6;
const MAX_DROPPED_IN_SEGMENT = 1000;
/** Level 1 is quicker than the default, and with so many random ids also smaller. */
const COMPRESSION = 'COMPRESSION zstd, COMPRESSION_LEVEL 1';

/** The rows up to a key, as a Parquet file for each table that has any. The files never change. */
export interface Segment {
  lastKey: number;
  spans: number;
  files: { table: TableName; path: string; stamp: Stamp }[];
  /** The keys of its traces that have been replaced or removed since. */
  dropped: number[];
  /** The columns of `calls` in which it has a value. */
  callColumns: string[];
}

/** Keeps the tables, each a view in the schema `store` over the saved segments and the recent rows in memory. */
export class Segments {
  #recent = { spans: 0, dropped: [] as number[] };
  #lastKey: number;

  constructor(
    private readonly database: Database,
    public saved: Segment[],
  ) {
    this.#lastKey = saved.at(-1)?.lastKey ?? 0;
  }

  get recentSpans(): number {
    return this.#recent.spans;
  }

  async create(): Promise<void> {
    const tables = TABLE_NAMES.map((name) => {
      const columns = Object.entries(TABLES[name]).map(([column, { type }]) => `"${column}" ${type}`);
      return `CREATE TABLE recent.${name} (${columns});`;
    });
    await this.database.run(`
      SET GLOBAL parquet_metadata_cache = true;
      CREATE SCHEMA store; CREATE SCHEMA recent; CREATE TABLE recent.dropped (key BIGINT); ${tables.join('')}`);
    await this.#showSaved();
  }

  /** The columns of `calls` that may hold a value. Most counts never do, and each takes as long to read. */
  async callColumns(): Promise<Set<string>> {
    const recent = this.#recent.spans > 0 ? await this.#columnsIn('FROM recent.calls') : [];
    return new Set([...recent, ...this.saved.flatMap(({ callColumns }) => callColumns)]);
  }

  /** Puts these traces in place of those with these keys. */
  async replace(keys: readonly number[], traces: readonly Trace[]): Promise<void> {
    for (const key of keys) (this.saved.find(({ lastKey }) => key <= lastKey) ?? this.#recent).dropped.push(key);
    await this.#appendDropped(keys);
    const rows = rowsOf(traces, () => ++this.#lastKey);
    for (const name of TABLE_NAMES.filter((table) => rows[table].length > 0)) {
      await this.database.append('recent', name, (appender) => writeRows(appender, name, rows[name]));
    }
    for (const { outlines } of traces) this.#recent.spans += outlines.length;
  }

  /**
   * Writes the recent rows to a folder, and rewrites segments that have dropped many traces, or any if `purge`. It
   * changes nothing unless `commit` accepts the new list of segments.
   */
  async save(folder: string, commit: (saved: Segment[]) => void, purge = false): Promise<void> {
    const kept = [...this.saved];
    const written: string[] = [];
    try {
      const newest = this.#recent.spans > 0 ? [await this.#write(folder, this.#takeSmall(kept), true, written)] : [];
      for (const [index, segment] of kept.entries()) {
        if (segment.dropped.length > (purge ? 0 : MAX_DROPPED_IN_SEGMENT)) {
          kept[index] = await this.#write(folder, [segment], false, written);
        }
      }
      const saved = [...kept, ...newest].filter(({ spans }) => spans > 0);
      commit(saved);
      this.saved = saved;
    } catch (error) {
      for (const path of written) rmSync(path, { force: true });
      throw error;
    }
    this.#recent = { spans: 0, dropped: [] };
    await this.database.run(
      [...TABLE_NAMES, 'dropped']
        .map((name) => `CREATE OR REPLACE TABLE recent.${name} AS FROM recent.${name} LIMIT 0;`)
        .join(''),
    );
    await this.#showSaved();
  }

  /** Takes the last segments to merge with the recent rows, once that is worth writing their rows again. */
  #takeSmall(segments: Segment[]): Segment[] {
    let count = 0;
    let spans = this.#recent.spans;
    for (const earlier of segments.toReversed()) {
      if (earlier.spans > 2 * spans || earlier.spans + spans > SEGMENT_SPANS) break;
      spans += earlier.spans;
      count++;
    }
    const isWorthIt = count >= SEGMENTS_A_MERGE || spans >= 0.6 * SEGMENT_SPANS;
    return segments.splice(segments.length - (isWorthIt ? count : 0));
  }

  async #write(folder: string, sources: Segment[], withRecent: boolean, written: string[]): Promise<Segment> {
    const name = randomBytes(6).toString('hex');
    const files: Segment['files'] = [];
    for (const table of TABLE_NAMES) {
      const path = join(folder, `${name}-${table}.parquet`);
      written.push(path);
      // One trace is read at a time, and a row group is the least that can be read.
      const grouping = table === 'traces' ? ', ROW_GROUP_SIZE 2048' : '';
      const { Count } = await this.database.one<{ Count: number }>(`
        COPY (${liveRows(table, sources, withRecent)}) TO ${literal(path)} (${COMPRESSION}${grouping})`);
      if (Count > 0) files.push({ table, path, stamp: await stampOf(path) });
      else rmSync(path);
    }
    const segment = { lastKey: withRecent ? this.#lastKey : (sources.at(-1) as Segment).lastKey, files, dropped: [] };
    const { spans = 0 } = await this.database.one<{ spans?: number }>(
      `SELECT sum(spans) AS spans FROM (${liveRows('traces', [segment], false)})`,
    );
    return { ...segment, spans, callColumns: await this.#columnsIn(liveRows('calls', [segment], false)) };
  }

  async #columnsIn(rows: string): Promise<string[]> {
    const counts = await this.database.one<Record<string, number>>(`SELECT count(COLUMNS(*)) FROM (${rows})`);
    return Object.keys(counts).filter((column) => counts[column] !== 0);
  }

  async #showSaved(): Promise<void> {
    await this.#appendDropped(this.saved.flatMap(({ dropped }) => dropped));
    const views = TABLE_NAMES.map(
      (name) => `CREATE OR REPLACE VIEW store.${name} AS ${viewOf(name, this.saved)} WHERE ${allowedRows(name)};`,
    );
    await this.database.run(views.join(''));
  }

  async #appendDropped(keys: readonly number[]): Promise<void> {
    if (keys.length === 0) return;
    await this.database.append('recent', 'dropped', (appender) => {
      for (const key of keys) {
        appender.appendDouble(key);
        appender.endRow();
      }
    });
  }
}

function viewOf(table: TableName, segments: Segment[]): string {
  const rows = liveRows(table, segments);
  if (table !== 'calls') return rows;
  return `FROM (${rows}) ANTI JOIN (${liveRows('late_usage', segments)}) USING (org, awaits_usage)`;
}

function liveRows(table: TableName, segments: Pick<Segment, 'files'>[], withRecent = true): string {
  const paths = segments.flatMap(({ files }) => files.filter((file) => file.table === table).map(({ path }) => path));
  const saved = paths.length > 0 ? `FROM read_parquet([${literals(paths)}], hive_partitioning = false) UNION ALL` : '';
  return `FROM (${saved} FROM recent.${table} WHERE ${withRecent}) ANTI JOIN recent.dropped USING (key)`;
}
