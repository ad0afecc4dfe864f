import { ERROR_TYPE } from '../../../core/events/attributes.js';
import { decodeSpan } from '../../../core/events/decode.js';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { textOf } from '../../files/text-of.js';
import type { Outline } from '../../store/outline.js';
import type { Snapshot } from '../../store/span-index.js';
import { spendOf } from '../../store/spend.js';
import { totalsOf } from '../figures.js';
import { pageOf, type Query } from '../query.js';
import type { EventList, RunDetail, RunSummary, SpanDetail, SpanRow, ThreadKey } from '../shapes.js';
import { eventsOf, timeOf } from '../span-events.js';
import { agentGraph } from './agent-graph.js';
import { type FoundRun, openSpans } from './find.js';
import { summariesOf } from './summary.js';
import { depthFirst } from './tree.js';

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
      const { spanId, name, kind, startMillis: start, duration, status } = outline;
      const spend = outline.charge && totalsOf(spendOf(outline));
      return { spanId, name, kind, depth, start, duration, status, spend, invalid: reasons.get(spanId) };
    }),
    graph: agentGraph(tree, spans),
    hasContent: members.some(({ hasContent }) => hasContent),
    thread: members.map(threadKeyOf).find(Boolean),
  };
}

function threadKeyOf({ thread, orgId, conversationId }: Outline): ThreadKey | undefined {
  return thread && { org: orgId as string, scope: thread.scope, thread: conversationId as string };
}

export function eventsInOrder(spans: OtlpSpan[], wants?: (type: string) => boolean) {
  return spans.flatMap((span) => eventsOf(span, wants)).sort((a, b) => timeOf(a) - timeOf(b));
}

export function runEvents(spans: OtlpSpan[], query: Query): EventList {
  const events = eventsInOrder(spans);
  const types = new Map<string, number>();
  for (const { event_type } of events) types.set(event_type, (types.get(event_type) ?? 0) + 1);
  const matching = events.filter(({ event_type }) => !query.type || event_type === query.type);
  return { ...pageOf(matching, query, EVENTS_A_PAGE), types: [...types].sort() };
}

export async function spanDetail(snapshot: Snapshot, outline: Outline): Promise<SpanDetail> {
  const span = (await openSpans(snapshot, [outline]))[0] as OtlpSpan;
  const { attributes, resource, status } = span;
  return { events: eventsOf(span), attributes, resource, error: status.message || textOf(attributes[ERROR_TYPE]) };
}
