import type { Span } from '@opentelemetry/api';
import QuickLRU from 'quick-lru';
import { Spanledger } from '../../core/events/attributes.js';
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
    const node = nodeBelow(parent && this.#nodeOfParent(parent));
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

  #nodeOfParent(parent: Span): TreeNode | undefined {
    const node = this.#nodes.get(parent);
    if (!node) return this.#callers.peek(parent.spanContext().spanId);
    // Read afresh, since a span can gain attributes at any time.
    if (parent.isRecording()) node.outline = outlineOf(parent as StartedSpan);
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
  const kind = statedKind(knownOf(span));
  if (!kind) return undefined;
  const { attributes } = knownOf(span);
  const spelled = new Spelled(attributes);
  return {
    spanId: span.spanContext().spanId,
    kind,
    layer: nameOf(attributes[Spanledger.framework]) ?? span.instrumentationScope?.name,
    orgId: bindingOf(span)?.orgId,
    agentName: spelled.name('agentName'),
    conversationId: spelled.name('conversationId'),
    purpose: nameOf(attributes[Spanledger.purpose]),
    toolName: kind === 'tool' ? (spelled.name('toolName') ?? spelled.name('name')) : undefined,
  };
}
