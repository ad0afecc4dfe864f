import { ERROR_TYPE } from '../../core/events/attributes.js';
import { decodeSpan } from '../../core/events/decode.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { textOf } from '../../ledger/files/text-of.js';
import type { Spend } from '../../ledger/queries/spend/row.js';
import type { Outline } from '../../ledger/store/outline.js';
import { eventsOf, timeOf } from '../../ledger/store/outline.js';
import type { Run } from '../../ledger/store/run.js';
import { threadKeyOf } from '../../ledger/store/threads.js';
import { totalsOf } from '../../ledger/store/totals.js';
import { agentGraph } from './agent-graph.js';
import { pageOf, type Query } from './query.js';
import type { EventList, RunDetail, SpanDetail, SpanRow, Totals } from './shapes.js';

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

export interface Branch {
  outline: Outline;
  depth: number;
}

/** Members come with their parents first and their siblings by start time. A span without its parent is at the top. */
function depthFirst({ members, head }: Run): Branch[] {
  const ids = new Set(members.map(({ id }) => id));
  const above = ({ parentId, enclosingId }: Outline) => (ids.has(parentId as string) ? parentId : enclosingId);
  const children = new Map<string | undefined, Outline[]>();
  for (const member of members.toReversed()) {
    if (!children.get(above(member))?.push(member)) children.set(above(member), [member]);
  }
  const tree = new Map<Outline, Branch>();
  const tops = members.filter((member) => !ids.has(above(member) as string));
  // The members come last for the sake of parent links that form a ring.
  for (const top of [...tops.filter((each) => each === head), ...tops, ...members]) {
    const stack = [{ outline: top, depth: 0 }];
    for (let branch = stack.pop(); branch; branch = stack.pop()) {
      if (tree.has(branch.outline)) continue;
      tree.set(branch.outline, branch);
      for (const outline of children.get(branch.outline.id) ?? []) stack.push({ outline, depth: branch.depth + 1 });
    }
  }
  return [...tree.values()];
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
