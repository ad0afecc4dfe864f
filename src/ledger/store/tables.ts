// The index's tables. Every row is worked out from the outlines of one trace, and has that trace's `key`.
import type { DuckDBAppender } from '@duckdb/node-api';
import { COUNT_NAMES } from '../../core/genai/billing.js';
import { COUNTS } from '../../core/genai/usage.js';
import type { Outline } from './outline.js';
import type { Run } from './run.js';
import { isJudge, type Spend } from './spend.js';
import type { Trace } from './trace.js';

/** A span in its trace. `run` is the key of its run, if it is in one. */
export interface Member {
  key: number;
  traceId: string;
  span: Outline;
  run?: { key: number; id: string };
}

export interface Sources {
  traces: { key: number; trace: Trace; json: string };
  runs: { key: number; runKey: number; run: Run };
  calls: Member & { spend: Spend };
  tool_calls: Member;
  scores: Member;
  numbers: Member;
  threads: Member;
  late_usage: Member;
}
export type TableName = keyof Sources;

interface Column<Source> {
  type: string;
  write(appender: DuckDBAppender, source: Source): void;
}
type Columns<Source> = Record<string, Column<Source>>;

const columnType =
  <Value>(type: string, append: (appender: DuckDBAppender, value: Value) => void) =>
  <Source>(read: (source: Source) => Value | undefined): Column<Source> => ({
    type,
    write(appender, source) {
      const value = read(source);
      if (value === undefined) appender.appendNull();
      else append(appender, value);
    },
  });

const text = columnType<string>('VARCHAR', (appender, value) => appender.appendVarchar(value));
const real = columnType<number>('DOUBLE', (appender, value) => appender.appendDouble(value));
const whole = columnType<number>('BIGINT', (appender, value) => appender.appendDouble(Math.min(value, 2 ** 53)));
const flag = columnType<boolean>('BOOLEAN', (appender, value) => appender.appendBoolean(value));
// Parquet would round a HUGEINT to a double.
const money = columnType<bigint>('DECIMAL(38, 0)', (appender, value) => appender.appendHugeInt(value));

/** A list as text in which `contains` finds exactly one item. It is much quicker to append than a LIST. */
export const listText = (items: Iterable<string | number>): string => `\x1f${[...items].join('\x1f')}\x1f`;

/** The items of such a text, as SQL. */
export const listItems = (column: string): string => `list_filter(split(${column}, chr(31)), lambda item: item <> '')`;

/** Finds a trace without reading every id. Two traces may share a hash. */
export function traceHash(traceId: string): number {
  const word = (index: number): number => Number.parseInt(traceId.slice(index * 8, index * 8 + 8), 16);
  return ((word(0) ^ word(2)) >>> 12) * 2 ** 32 + ((word(1) ^ word(3)) >>> 0);
}

/** What the filter may ask of any span. `ended` is in Unix milliseconds, and `labels` is a JSON object. */
const MEMBER: Columns<Member> = {
  key: whole(({ key }) => key),
  run: whole(({ run }) => run?.key),
  trace_id: text(({ traceId }) => traceId),
  span_id: text(({ span }) => span.spanId),
  run_id: text(({ run }) => run?.id),
  org: text(({ span }) => span.orgId),
  agent: text(({ span }) => span.agentName),
  conversation: text(({ span }) => span.conversationId),
  labels: text(({ span }) => span.labels),
  ended: whole(({ span }) => span.ended),
  // A span without length marks a moment: how long the call took is unknown.
  latency_ms: real(({ span }) => span.duration || undefined),
  status: text(({ span }) => span.status),
  error_type: text(({ span }) => span.errorType),
};

/** The columns of `Spend` that runs have too. A zero is stored as NULL, which is quicker to add up. */
function spendColumns<Source>(spendOf: (source: Source) => Spend): Columns<Source> {
  return {
    calls: whole((source) => spendOf(source).calls || undefined),
    total_tokens: whole((source) => spendOf(source).totalTokens || undefined),
    unpriced_calls: whole((source) => spendOf(source).unpricedCalls || undefined),
    calls_without_usage: whole((source) => spendOf(source).callsWithoutUsage || undefined),
    picodollars: money((source) => spendOf(source).picodollars || undefined),
    estimate_picodollars: money((source) => spendOf(source).estimatePicodollars || undefined),
    infra_picodollars: money((source) => spendOf(source).infraPicodollars || undefined),
  };
}

export const TABLES: { [Name in TableName]: Columns<Sources[Name]> } = {
  traces: {
    key: whole(({ key }) => key),
    hash: whole(({ trace }) => traceHash(trace.id)),
    trace_id: text(({ trace }) => trace.id),
    spans: whole(({ trace }) => trace.outlines.length),
    files: text(({ trace }) => listText(new Set(trace.outlines.map(({ file }) => file)))),
    outlines: text(({ json }) => json),
  },
  runs: {
    key: whole(({ key }) => key),
    run: whole(({ runKey }) => runKey),
    trace_id: text(({ run }) => run.traceId),
    run_id: text(({ run }) => run.head.spanId),
    name: text(({ run }) => run.name),
    org: text(({ run }) => run.head.orgId),
    framework: text(({ run }) => run.head.layer),
    conversation: text(({ run }) => run.head.conversationId),
    labels: text(({ run }) => run.head.labels),
    agents: text(({ run }) => listText(run.agents)),
    status: text(({ run }) => run.status),
    error_type: text(({ run }) => run.errorType),
    root_missing: flag(({ run }) => run.rootMissing),
    started: real(({ run }) => run.head.startMillis),
    duration_ms: real(({ run }) => run.duration),
    /** Of its last span, which may be a late score. */
    last_ended: whole(({ run }) => run.lastEnd),
    spans: whole(({ run }) => run.members.length),
    invalid_spans: whole(({ run }) => run.invalidSpans),
    violations: whole(({ run }) => run.violations),
    scores: whole(({ run }) => run.scores.length),
    ...spendColumns(({ run }) => run.spend),
    input_tokens: whole(({ run }) => run.spend.inputTokens),
    output_tokens: whole(({ run }) => run.spend.outputTokens),
    preview: text(({ run }) => run.preview),
    search_text: text(({ run }) => run.searchText()),
    span_ids: text(({ run }) => listText(run.members.map(({ spanId }) => spanId))),
  },
  /** All that adds to `Spend`: besides calls, dollars without a call, and invalid spans of any kind. */
  calls: {
    ...MEMBER,
    model: text(({ span }) => span.charge?.model),
    provider: text(({ span }) => span.charge?.provider),
    judge: flag(({ span }) => isJudge(span)),
    awaits_usage: text(({ span, spend }) => (spend.callsWithoutUsage > 0 ? span.spanId : undefined)),
    partial_usage_calls: whole(({ span }) => (span.charge?.partial ? 1 : undefined)),
    invalid_spans: whole(({ spend }) => spend.invalidSpans || undefined),
    ...spendColumns(({ spend }) => spend),
    ...Object.fromEntries(
      COUNTS.map((count) => {
        const type = count === 'audioSeconds' ? real : whole;
        return [COUNT_NAMES[count], type(({ span }: Member) => span.charge?.usage?.[count] || undefined)];
      }),
    ),
  },
  tool_calls: { ...MEMBER, tool: text(({ span }) => span.toolName) },
  scores: {
    ...MEMBER,
    judge: text(({ span }) => span.score?.judge),
    node: text(({ span }) => span.score?.node),
    /** NULL if the judge failed. */
    score: real(({ span }) => span.score?.value),
  },
  /** Numbered calls, which have no `last`, and records of the ranges that were given out. */
  numbers: {
    key: whole(({ key }) => key),
    org: text(({ span }) => span.orgId),
    writer: text(({ span }) => span.numbers?.writer),
    first: whole(({ span }) => span.numbers?.first),
    last: whole(({ span }) => span.numbers?.last),
    started: whole(({ span }) => (span.numbers?.last === undefined ? undefined : Math.floor(span.startMillis))),
    ended: whole(({ span }) => span.ended),
  },
  /** Calls whose usage came on a second span, which may be in another trace if neither has a parent. */
  late_usage: {
    key: whole(({ key }) => key),
    org: text(({ span }) => span.orgId),
    awaits_usage: text(({ span }) => span.completes),
  },
  /** The commits and runs of AG-UI threads. */
  threads: {
    key: whole(({ key }) => key),
    trace_id: text(({ traceId }) => traceId),
    span_id: text(({ span }) => span.spanId),
    org: text(({ span }) => span.orgId),
    scope: text(({ span }) => span.thread?.scope),
    thread: text(({ span }) => span.conversationId),
    is_commit: flag(({ span }) => span.kind === 'state'),
    ended: real(({ span }) => span.startMillis + span.duration),
    file: whole(({ span }) => span.file),
    position: whole(({ span }) => span.position),
  },
};

export const TABLE_NAMES = Object.keys(TABLES) as TableName[];
