import { CallMatcher } from './call-matcher.js';
import { type CountedCall, countedCall } from './choose.js';
import { emittedCalls } from './emitted.js';
import { type Outline, type SpanFacts, tellsOfCall } from './facts.js';
import { claimRepeatedTool } from './tools.js';
import { type CallSpan, kindIn, lineageOf, nodeBelow, type TreeNode } from './tree.js';

type Inherited = Pick<Outline, 'kind' | 'agentName' | 'conversationId' | 'purpose'>;

export interface Count {
  calls: CountedCall[];
  /** Spans that only sum up calls, and tool spans that repeat another. */
  dropped: string[];
  /** What each span of another library is, given the spans above it. */
  inherited: Map<string, Inherited>;
}

/** Counts the calls among a trace's spans, given in any order. Ordinary spans are needed too: they link the others. */
export function countCalls(given: Iterable<SpanFacts>): Count {
  const nodes = treeOf(distinct(given));
  const ended = [...nodes].sort(
    ([one, oneNode], [other, otherNode]) =>
      one.endMillis - other.endMillis || otherNode.depth - oneNode.depth || (one.spanId < other.spanId ? -1 : 1),
  );
  const count: Count = { calls: emittedCalls(ended.map(([facts]) => facts)), dropped: [], inherited: new Map() };
  const matcher = new CallMatcher();
  const spans: CallSpan[] = [];
  for (const [facts, node] of insideFirst(ended)) {
    if (facts.origin === 'library' && facts.kind) count.inherited.set(facts.spanId, inherit(facts, node));
    if (facts.kind === 'tool' && claimRepeatedTool(facts, node)) count.dropped.push(facts.spanId);
    if (!tellsOfCall(facts)) continue;
    const span = matcher.add(facts, node);
    if (span) spans.push(span);
    else count.dropped.push(facts.spanId);
  }
  for (const call of new Set(spans.map((span) => span.call))) count.calls.push(countedCall(call));
  return count;
}

/** A span can arrive twice, or both as the SDK made it and as our processor finished it. */
function distinct(given: Iterable<SpanFacts>): Map<string, SpanFacts> {
  const byId = new Map<string, SpanFacts>();
  for (const facts of given) if (facts.origin === 'finished' || !byId.has(facts.spanId)) byId.set(facts.spanId, facts);
  return byId;
}

function treeOf(byId: Map<string, SpanFacts>): Map<SpanFacts, TreeNode> {
  const nodes = new Map<SpanFacts, TreeNode>();
  // In the order of their ids, so that even a circle of parents is always cut in the same place.
  for (const spanId of [...byId.keys()].sort()) {
    const path = new Set<SpanFacts>();
    let next = byId.get(spanId);
    for (; next && !nodes.has(next) && !path.has(next); next = byId.get(next.parentId ?? '')) path.add(next);
    let above = next && nodes.get(next);
    for (const facts of [...path].reverse()) {
      above = nodeBelow(above);
      above.outline = facts;
      nodes.set(facts, above);
    }
  }
  return nodes;
}

/** Another machine's clock can make a call seem to outlast its total, so totals come last, the deepest first. */
function insideFirst(ended: [SpanFacts, TreeNode][]): [SpanFacts, TreeNode][] {
  const totals = ended.filter(([facts]) => facts.totalOf !== undefined);
  totals.sort(([, one], [, other]) => other.depth - one.depth);
  return [...ended.filter(([facts]) => facts.totalOf === undefined), ...totals];
}

function inherit(facts: SpanFacts, node: TreeNode): Inherited {
  const lineage = lineageOf(node);
  return {
    kind: kindIn(lineage, facts.kind),
    agentName: facts.agentName ?? (facts.kind === 'agent' ? undefined : lineage.agentName),
    conversationId: facts.conversationId ?? lineage.conversationId,
    purpose: facts.purpose ?? lineage.purpose,
  };
}
