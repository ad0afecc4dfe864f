// What the queries answer with. The page shares these types; times are Unix milliseconds.
import type { AnyEvent } from '../../core/events/decode.js';
import type { Json } from '../../core/json/json.js';

export type { AnyEvent, Json };

export type Dimension = 'org' | 'agent' | 'model' | 'day';

/** Part of every answer. */
export interface Freshness {
  /** Set while the index is catching up with the record, and so the answer may leave out stored spans. */
  catchingUp?: true;
}

export interface Totals {
  calls: number;
  /** Of the priced calls; absent if there were calls and none was priced. */
  usd?: number;
  /** Of the unpriced calls that have an estimate. It is no part of `usd`. */
  estimateUsd?: number;
  infraUsd: number;
  /** Absent if there were calls and none reported usage. */
  tokens?: number;
  inputTokens: number;
  outputTokens: number;
  unpricedCalls: number;
  callsWithoutUsage: number;
}

/** One page of a longer list. Pages count from 1. */
export interface Page<Item> {
  items: Item[];
  total: number;
  page: number;
  pageSize: number;
}

export interface JudgeScore {
  judge: string;
  /** The mean of its scores; absent if every attempt failed. */
  mean?: number;
  scored: number;
  failed: number;
}

export interface RunSummary {
  traceId: string;
  /** The root span, or the first span of a run whose root has not arrived. */
  spanId: string;
  name: string;
  agents: string[];
  org?: string;
  framework?: string;
  conversation?: string;
  /** How the input begins, if content was recorded. */
  preview?: string;
  status: string;
  rootMissing: boolean;
  start: number;
  duration: number;
  spans: number;
  invalidSpans: number;
  violations: number;
  spend: Totals;
  judgeSpend?: Totals;
  scores: JudgeScore[];
}

export interface RunList extends Page<RunSummary> {
  stored: number;
  orgs: string[];
  agents: string[];
}

export interface SpanRow {
  spanId: string;
  name: string;
  /** Absent for a span that has nothing to do with agents. */
  kind?: string;
  depth: number;
  start: number;
  duration: number;
  status: string;
  /** For a model call. */
  spend?: Totals;
  invalid?: string;
}

export interface Handoff {
  spanId: string;
  from: string;
  to: string;
  hash: string;
  privacy: string;
  basis?: string;
}

export interface AgentGraph {
  agents: { name: string; modelCalls: number; toolCalls: number }[];
  handoffs: Handoff[];
  /** An agent that ran inside another without a handoff. */
  calls: { from: string; to: string }[];
}

export interface RunDetail {
  run: RunSummary;
  /** Depth first. */
  spans: SpanRow[];
  graph: AgentGraph;
  hasContent: boolean;
  thread?: ThreadKey;
}

export interface SpanDetail {
  events: AnyEvent[];
  attributes: Record<string, unknown>;
  resource: Record<string, unknown>;
  error?: string;
}

export interface EventList extends Page<AnyEvent> {
  types: [type: string, count: number][];
}

export type Turn = { spanId: string; at: number; agent?: string } & (
  | { type: 'message'; role: string; text: string; model?: string; earlier?: boolean }
  | { type: 'tool'; name: string; input?: Json; output?: Json; error?: string; duration?: number }
  | { type: 'handoff'; from: string; to: string; hash: string; reason?: Json }
  | { type: 'violation'; cause: string; remediation: string; output?: Json }
  | { type: 'score'; judge: string; node: string; score?: number; text?: string }
  | { type: 'error'; text: string }
);

export interface ThreadKey {
  org: string;
  scope?: string;
  thread: string;
}

export interface ThreadSummary extends ThreadKey {
  commits: number;
  runs: number;
  last: number;
}

export interface Change {
  op: string;
  path: string;
  before?: Json;
  after?: Json;
}

export interface Commit {
  type: 'commit';
  id: string;
  at: number;
  tag: string;
  traceId: string;
  spanId: string;
  inRun: boolean;
  beforeHash: string;
  afterHash: string;
  /** Absent if the patch was not recorded. */
  changes?: Change[];
}

export interface RawEvent {
  type: 'event';
  id: string;
  at: number;
  tag: string;
  traceId: string;
  spanId: string;
  event: Record<string, Json>;
}

export type BusEntry = Commit | RawEvent;

export interface Timeline extends Page<BusEntry> {
  tags: string[];
  hasContent: boolean;
}

export interface BusDetail {
  entry: BusEntry;
  /** Absent if it cannot be rebuilt. */
  state?: Json;
  /** Whether `state` hashes to what the application recorded. */
  verified?: boolean;
}

export interface ScoreRow extends JudgeScore {
  node: string;
  /** How many scores fall in each tenth from 0 to 1. */
  histogram: number[];
}

export interface Costs {
  orgs: string[];
  total: Totals;
  withoutTenant: Totals;
  judges: Totals;
  invalidSpans: number;
  missingCalls: { org: string; calls: number }[];
  /** `name` is absent for spend without a tenant or agent. */
  by: Record<Dimension, { name?: string; totals: Totals }[]>;
  scores: ScoreRow[];
}
