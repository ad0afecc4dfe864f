// Spans whose usage may only repeat that of the calls below them.
import { total } from '../../total.js';
import { namesModel, sameModel } from './evidence.js';
import { hasCounts, type SpanFacts } from './facts.js';
import { type CallSpan, callerOf, type TreeNode } from './tree.js';

/** The spans of one tenant's calls that a total stands for. */
export function callsIn({ facts, node }: CallSpan): CallSpan[] {
  let scope: TreeNode | undefined = node;
  while (scope && scope.outline?.spanId !== facts.totalOf) scope = scope.above;
  const below = (scope?.below ?? []).filter((span) => span.facts.totalOf !== facts.totalOf && sameTenant(facts, span));
  if (scope === node || !namesModel(facts)) return below;
  // AG-UI gives a total for each model, which the server may know by another name.
  const ofModel = below.filter((span) => !namesModel(span.facts) || sameModel(facts, span.facts));
  return ofModel.length === 0 && inputOf(distinctCalls(below)) === facts.input ? below : ofModel;
}

/** One span for each call that has nothing but steps between it and this span. */
export function callsDirectlyIn({ facts, node }: CallSpan): CallSpan[] {
  return (node.below ?? []).filter((span) => callerOf(span.node) === node && sameTenant(facts, span));
}

/** Whether a span that looks like a model call is the whole loop around several. */
export function spansSeveralCalls({ facts, node }: CallSpan, direct: CallSpan[]): boolean {
  if (facts.origin === 'finished' || !node.below) return false;
  const paid = direct.filter((span) => hasCounts(span.facts));
  if (!facts.saysModel) return paid.length > 1 || direct.length === 0;
  if (facts.origin === 'recorder' && paid.some((span) => span.facts.origin !== 'library')) return false;
  if (paid.length < 2) return false;
  const repeatsOne = paid.some((span) => span.facts.input === facts.input && span.facts.output === facts.output);
  const ofModel = paid.filter((span) => sameModel(facts, span.facts));
  return !hasCounts(facts) || inputOf(paid) === facts.input || (!repeatsOne && ofModel.length > 1);
}

function sameTenant({ orgId }: SpanFacts, { facts }: CallSpan): boolean {
  // A service that is called may know no tenant, or be given one by default.
  return facts.orgId === orgId || facts.orgId === undefined;
}

function distinctCalls(spans: CallSpan[]): CallSpan[] {
  return [...new Map(spans.map((span) => [span.call, span])).values()];
}

function inputOf(spans: CallSpan[]): number {
  return total(spans, ({ facts }) => facts.input ?? 0);
}
