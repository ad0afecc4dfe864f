import type { Kind } from '../../events/attributes.js';
import type { Outline, SpanFacts } from './facts.js';

// Bounds the walk from a span to its root, and the memory of a trace that never ends.
const MAX_DEPTH = 100;

/** A span's place in its trace. It holds no span, so it keeps none alive. */
export interface TreeNode {
  readonly above: TreeNode | undefined;
  readonly depth: number;
  /** Undefined for a span that has nothing to do with agents. */
  outline?: Outline;
  /** The latest model spans below it that have ended. */
  below?: CallSpan[];
  /** The span itself, once it has ended as a model call. */
  ended?: CallSpan;
  /** Whether a tool span below it has turned out to repeat it. */
  repeated?: boolean;
}

/** One layer's account of a model call. */
export interface CallSpan {
  readonly facts: SpanFacts;
  readonly node: TreeNode;
  /** All the spans that tell of the call, this one included. They share the one list. */
  call: CallSpan[];
  /** Set while it belongs to that call on weak evidence only: the spans that joined with it, itself included. */
  guessed?: CallSpan[];
}

/** What another library's span takes from the agent spans above it. */
export interface Lineage extends Pick<Outline, 'agentName' | 'conversationId' | 'purpose'> {
  /** The nearest of them. */
  enclosing?: TreeNode;
  inAgent: boolean;
}

export function nodeBelow(above: TreeNode | undefined): TreeNode {
  return above && above.depth < MAX_DEPTH ? { above, depth: above.depth + 1 } : { above: undefined, depth: 0 };
}

export function lineageOf(node: TreeNode): Lineage {
  const lineage: Lineage = { inAgent: false };
  for (let above = node.above; above; above = above.above) {
    const { outline } = above;
    if (!outline?.kind) continue;
    lineage.enclosing ??= above;
    lineage.inAgent ||= outline.kind === 'run' || outline.kind === 'agent';
    lineage.agentName ??= outline.agentName;
    lineage.conversationId ??= outline.conversationId;
    lineage.purpose ??= outline.purpose;
  }
  return lineage;
}

/** The outermost agent is the run. */
export function kindIn({ inAgent }: Lineage, kind: Kind | undefined): Kind | undefined {
  return kind === 'agent' && !inAgent ? 'run' : kind;
}

/** The nearest span above that is more than a step. */
export function callerOf(node: TreeNode): TreeNode | undefined {
  let above = node.above;
  while (above && (above.outline?.kind ?? 'step') === 'step') above = above.above;
  return above;
}
