import { ERROR_TYPE } from '../../../core/events/attributes.js';
import { decodeSpan } from '../../../core/events/decode.js';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { textOf } from '../../files/text-of.js';
import type { Outline } from '../../store/outline.js';
import type { Snapshot } from '../../store/span-index.js';
import { isJudge, spendOf } from '../../store/spend.js';
import { totalsOf } from '../figures.js';
import { pageOf, type Query } from '../query.js';
import type { EventList, RunDetail, RunSummary, SpanDetail, SpanRow } from '../shapes.js';
import { eventsOf, timeOf } from '../span-events.js';
import { eventId } from '../threads/entries.js';
import { agentGraph } from './agent-graph.js';
import { type FoundRun, openSpans } from './find.js';
import { summariesOf } from './summary.js';
import { type Branch, depthFirst } from './tree.js';

const EVENTS_A_PAGE = 200;

/** Reads only the few spans that outlines cannot stand in for, so the size of a run's prompts does not slow it. */
export async function runDetail(snapshot: Snapshot, { run, key }: FoundRun): Promise<RunDetail> {
  const { members } = run;
  const spans = await openSpans(
    snapshot,
    members.filter(({ kind, invalid }) => kind === 'handoff' || invalid),
  );
  const reasons = new Map(spans.map((span) => [span.spanId, decodeSpan(span, { trustCustomEvents: true }).invalid]));
  const tree = depthFirst(run);
  return {
    run: (await summariesOf(snapshot, [key]))[0] as RunSummary,
    spans: tree.map(({ outline, depth }): SpanRow => {
      const { spanId, name, kind, startMillis: start, duration } = outline;
      const status = outline.violation ? 'tripped' : outline.status;
      const spend = outline.charge && totalsOf(spendOf(outline));
      return { spanId, name, kind, depth, start, duration, status, spend, invalid: reasons.get(spanId) };
    }),
    graph: agentGraph(tree, spans),
    hasContent: members.some(({ hasContent }) => hasContent),
    failedSpanId: run.status === 'failed' ? firstCause(tree)?.spanId : undefined,
    thread: threadOf(members),
  };
}

/** A failure rises through the spans above it. Of those at which one began, the last to end is what ended the run. */
function firstCause(tree: Branch[]): Outline | undefined {
  const failed = tree.filter(({ outline }) => (outline.status === 'failed' || outline.violation) && isWork(outline));
  const holdsNext = (branch: Branch, next: Branch | undefined) => next !== undefined && next.index <= branch.last;
  const origins = failed.filter((branch, index) => !holdsNext(branch, failed[index + 1]));
  return origins.map(({ outline }) => outline).sort((a, b) => b.endMillis - a.endMillis)[0];
}

const isWork = (outline: Outline): boolean => outline.kind !== 'evaluation' && !isJudge(outline);

function threadOf(members: readonly Outline[]): RunDetail['thread'] {
  const inThread = members.filter(({ thread }) => thread);
  const first = inThread.find(({ kind }) => kind === 'state') ?? inThread[0];
  if (!first) return undefined;
  const entry = first.kind === 'state' ? first.spanId : first.hasContent ? eventId(first.spanId, 0) : undefined;
  return { org: first.orgId as string, scope: first.thread?.scope, thread: first.conversationId as string, entry };
}

export function runEvents(spans: OtlpSpan[], query: Query): EventList {
  const events = spans.flatMap((span) => eventsOf(span)).sort((a, b) => timeOf(a) - timeOf(b));
  const types = new Map<string, number>();
  for (const { event_type } of events) types.set(event_type, (types.get(event_type) ?? 0) + 1);
  const matching = events.filter(({ event_type }) => !query.type || event_type === query.type);
  return { ...pageOf(matching, query, EVENTS_A_PAGE), types: [...types].sort() };
}

export async function spanDetail(snapshot: Snapshot, outline: Outline): Promise<SpanDetail> {
  const [span] = await openSpans(snapshot, [outline]);
  if (!span) return { events: [], attributes: {}, resource: {} };
  const { attributes, resource, status } = span;
  return { events: eventsOf(span), attributes, resource, error: status.message || textOf(attributes[ERROR_TYPE]) };
}
