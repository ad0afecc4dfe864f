import type { Span } from '@opentelemetry/api';
import QuickLRU from 'quick-lru';
import { GenAi, Spanledger } from '../../core/events/attributes.js';
import type { Outline } from '../../core/genai/calls/facts.js';
import { nodeBelow, type TreeNode } from '../../core/genai/calls/tree.js';
import { type OpenSpan, statedKind } from '../../core/genai/libraries/recognise.js';
import { nameOf, Spelled } from '../../core/genai/libraries/spellings.js';
import { bindingOf } from '../context/binding.js';
import { recordingOf } from '../recorder/recording.js';
import { sideTable } from '../runtime/short-lived.js';

const MAX_CALLERS = 10_000;

export type StartedSpan = Span & OpenSpan;

/** Keeps each span's place in its trace, from the moment that it starts. */
export class SpanTree {
  readonly #nodes = sideTable<object, TreeNode>();
  /** The open spans that may call a server in this process, whose spans know them only by id. */
  readonly #callers = new QuickLRU<string, TreeNode>({ maxSize: MAX_CALLERS });

  start(span: StartedSpan, parent: Span | undefined): TreeNode {
    const node = nodeBelow(parent && this.#nodeOfParent(parent, recordingOf(span) !== undefined));
    this.#nodes.set(span, node);
    if (isCaller(span)) {
      node.outline = outlineOf(span);
      this.#callers.set(span.spanContext().spanId, node);
    }
    return node;
  }

  end(span: OpenSpan & Pick<Span, 'spanContext'>): TreeNode {
    if (isCaller(span)) this.#callers.delete(span.spanContext().spanId);
    return this.#nodes.get(span) ?? nodeBelow(undefined);
  }

  #nodeOfParent(parent: Span, childIsRecorded: boolean): TreeNode | undefined {
    const node = this.#nodes.get(parent);
    if (!node) return this.#callers.peek(parent.spanContext().spanId);
    // A span can gain attributes at any time. The recorder passes its own on to its children.
    const isKnown = node.outline && childIsRecorded && recordingOf(parent);
    if (!isKnown && parent.isRecording()) node.outline = outlineOf(parent as StartedSpan);
    return node;
  }
}

/** The recorder's own record of an open span is whole, whatever the SDK's limits have cut. */
export function knownOf(span: OpenSpan): OpenSpan {
  const attributes = recordingOf(span)?.attributes;
  return attributes ? { name: span.name, attributes } : span;
}

/** An agent's span, as an AG-UI client has, or an MCP client's. */
function isCaller(span: OpenSpan): boolean {
  const { attributes } = knownOf(span);
  const kind = attributes[Spanledger.kind];
  return kind === 'run' || kind === 'agent' || attributes['mcp.method.name'] === 'tools/call';
}

function outlineOf(span: StartedSpan): Outline | undefined {
  const known = knownOf(span);
  const kind = statedKind(known);
  if (!kind) return undefined;
  const { attributes } = known;
  const spelled = known === span ? new Spelled(attributes) : undefined;
  return {
    spanId: span.spanContext().spanId,
    kind,
    layer: nameOf(attributes[Spanledger.framework]) ?? span.instrumentationScope?.name,
    orgId: bindingOf(span)?.orgId,
    agentName: nameOf(attributes[GenAi.agentName]) ?? spelled?.name('agentName'),
    conversationId: nameOf(attributes[GenAi.conversationId]) ?? spelled?.name('conversationId'),
    purpose: nameOf(attributes[Spanledger.purpose]),
    toolName: nameOf(attributes[GenAi.toolName]) ?? spelled?.name('toolName') ?? spelled?.name('name'),
  };
}
