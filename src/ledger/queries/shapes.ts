// What the queries answer with. The page shares these types; times are Unix milliseconds.
import type { AnyEvent } from '../../core/events/decode.js';
import type { Json } from '../../core/json/json.js';
import type { SealState } from '../audit/seals/live-seals.js';

export type { AnyEvent, Json, SealState };

export type Dimension = 'org' | 'agent' | 'model' | 'provider' | 'day';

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
  invalidSpans: number;
}

/** One page of a longer list. Pages count from 1. */
export interface Page<Item> {
  items: Item[];
  total: number;
  page: number;
  pageSize: number;
}

/** One judge's scores for one node. */
export interface JudgeScore {
  judge: string;
  node: string;
  /** These two are absent if every attempt failed. */
  mean?: number;
  lowest?: number;
  scored: number;
  failed: number;
}

export interface RunSummary {
  traceId: string;
  /** The root span, or the first span of a run whose root is unknown. */
  spanId: string;
  name: string;
  agents: string[];
  org?: string;
  framework?: string;
  conversation?: string;
  /** How the input begins, if content was recorded. */
  preview?: string;
  labels: Record<string, string>;
  status: string;
  errorType?: string;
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

export interface ListedRun extends RunSummary {
  /** The run's part of the figure that led here: the calls and scores that the filter selects. */
  share: { spend: Totals; scores: JudgeScore[]; slowest?: number };
}

export interface RunList extends Page<ListedRun> {
  stored: number;
}

/** The values that a field of the filter can have. */
export interface Choices {
  values: string[];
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
  /** Where the failure of a failed run began. */
  failedSpanId?: string;
  /** `entry` is the run's first commit, or else its first event. */
  thread?: ThreadKey & { entry?: string };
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

/** An image, a file or any other part of a message that is not text. */
export type Attachment = Record<string, Json>;

export type TurnBody =
  | { type: 'message'; role: string; text: string; attachments?: Attachment[]; model?: string }
  /** `status` is absent if the call succeeded, and `unanswered` if neither a span nor a message tells how it went. */
  | { type: 'tool'; name: string; input?: Json; output?: Json; error?: string; duration?: number; status?: string }
  | { type: 'handoff'; from: string; to: string; hash: string; reason?: Json }
  | { type: 'violation'; cause: string; remediation: string; policies?: Json; output?: Json }
  | { type: 'score'; judge: string; node: string; score?: number; text?: string }
  | { type: 'error'; text: string };

export interface TurnPlace {
  spanId: string;
  at: number;
  agent?: string;
  /** Known only from a history, so `at` is when that was sent. */
  earlier?: boolean;
}

export type Turn = TurnPlace & TurnBody;

/** The pages are of runs, oldest first. The figures are of the whole conversation. */
export interface Conversation extends Page<{ run: RunSummary; turns: Turn[]; moreTurns: number }> {
  spend: Totals;
  judges: Totals;
  scores: ScoreRow[];
  hasContent: boolean;
}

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
  /** The span of the run that made it. */
  parentId?: string;
  /** The event that caused it, if that can be told. */
  cause?: { id: string; type: string };
}

export interface RawEvent {
  /** It is the first event of a run on a thread that has had no commit since it was opened. */
  opensThread?: true;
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
  /** How many scores fall in each tenth from 0 to 1. */
  histogram: number[];
}

/** `name` is absent for spend that has no such value, as that without a tenant. */
export interface SpendGroup {
  name?: string;
  totals: Totals;
}

export interface Costs {
  total: Totals;
  withoutTenant: Totals;
  judges: Totals;
  invalidSpans: number;
  by: Record<Dimension, SpendGroup[]>;
  scores: ScoreRow[];
}

export interface Missing {
  missingCalls: { org: string; calls: number }[];
}

export interface LabelCosts {
  /** The dearest of them. */
  groups: SpendGroup[];
  total: number;
}

export interface Latencies {
  /** The median and the 95th and 99th percentiles, in milliseconds. */
  models: { name?: string; percentiles: [number, number, number] }[];
}
