import { ERROR_TYPE } from '../../../core/events/attributes.js';
import { decodeSpan } from '../../../core/events/decode.js';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { textOf } from '../../files/text-of.js';
import { eventsOf, timeOf } from '../../store/outline.js';
import type { Run } from '../../store/run.js';
import { threadKeyOf } from '../../store/threads.js';
import { totalsOf } from '../../store/totals.js';
import { pageOf, type Query } from '../query.js';
import type { EventList, RunDetail, SpanDetail, SpanRow, Totals } from '../shapes.js';
import type { Spend } from '../spend/row.js';
import { agentGraph } from './agent-graph.js';
import { depthFirst } from './tree.js';

const EVENTS_A_PAGE = 200;

/** Reads only the few spans that outlines cannot stand in for, so the size of a run's prompts does not slow it. */
export async function runDetail(run: Run): Promise<RunDetail> {
  const { members } = run;
  const inThread = members.find(
    ({ kind, labels }) => labels.framework === 'ag_ui' && (kind === 'run' || kind === 'state'),
  );
  const spans = await run.read(
    members.filter((each) => each === inThread || each.kind === 'handoff' || each.spend?.invalidSpans),
  );
  const reasons = new Map(spans.map((span) => [span.spanId, decodeSpan(span, { trustCustomEvents: true }).invalid]));
  const tree = depthFirst(run);
  return {
    run: run.summary(),
    spans: tree.map(({ outline: { id, labels, kind, start, duration, spend }, depth }): SpanRow => {
      const { name, status } = labels;
      return {
        spanId: id,
        name,
        kind,
        depth,
        start,
        duration,
        status,
        spend: spend && shareOf(spend),
        invalid: reasons.get(id),
      };
    }),
    graph: agentGraph(tree, spans),
    hasContent: run.preview !== undefined || members.some(({ labels }) => labels.hasContent),
    thread: spans.map(threadKeyOf).find(Boolean),
  };
}

/** A span that completes another's call takes that call off the counts of unknowns, which its own row need not show. */
function shareOf(spend: Spend): Totals | undefined {
  if (!(spend.calls || spend.totalTokens || spend.picodollars)) return undefined;
  const unpricedCalls = Math.max(0, spend.unpricedCalls);
  return totalsOf({ ...spend, unpricedCalls, callsWithoutUsage: Math.max(0, spend.callsWithoutUsage) });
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

export function spanDetail(span: OtlpSpan): SpanDetail {
  const { attributes, resource, status } = span;
  return { events: eventsOf(span), attributes, resource, error: status.message || textOf(attributes[ERROR_TYPE]) };
}
