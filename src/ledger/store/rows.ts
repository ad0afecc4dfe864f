import type { DuckDBAppender } from '@duckdb/node-api';
import type { Outline } from './outline.js';
import { outlinesText } from './outline-text.js';
import { spendOf } from './spend.js';
import { type Member, type Sources, TABLE_NAMES, TABLES, type TableName } from './tables.js';
import { resolveTrace, type Trace } from './trace.js';

export type Rows = { [Name in TableName]: Sources[Name][] };

/** What these traces put into each table. `nextKey` numbers each trace, and then its runs. */
export function rowsOf(traces: readonly Trace[], nextKey: () => number): Rows {
  const rows = Object.fromEntries(TABLE_NAMES.map((name) => [name, []])) as unknown as Rows;
  for (const trace of traces) {
    const key = nextKey();
    // The outlines are kept as they came, which resolving changes.
    rows.traces.push({ key, trace, json: outlinesText(trace.id, trace.outlines) });
    const { spans, runs } = resolveTrace(trace);
    const runOf = new Map<Outline, Member['run']>();
    for (const run of runs) {
      const keys = { key: nextKey(), id: run.head.spanId };
      rows.runs.push({ key, runKey: keys.key, run });
      for (const member of run.members) runOf.set(member, keys);
    }
    for (const span of spans) {
      const member = { key, traceId: trace.id, span, run: runOf.get(span) };
      if (span.charge || span.invalid) rows.calls.push({ ...member, spend: spendOf(span) });
      if (isToolCall(span)) rows.tool_calls.push(member);
      if (span.completes && span.charge?.usage) rows.late_usage.push(member);
      if (span.score) rows.scores.push(member);
      if (span.numbers) rows.numbers.push(member);
      if (span.thread) rows.threads.push(member);
    }
  }
  return rows;
}

const isToolCall = ({ toolName, isRepeat, kind }: Outline): boolean =>
  (kind === 'tool' || kind === 'event') && toolName !== undefined && !isRepeat;

export function writeRows<Name extends TableName>(appender: DuckDBAppender, name: Name, rows: Rows[Name]): void {
  const columns = Object.values(TABLES[name]);
  for (const row of rows) {
    for (const column of columns) column.write(appender, row);
    appender.endRow();
  }
}
