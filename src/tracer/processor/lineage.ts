import type { AttributeValue, Span } from '@opentelemetry/api';
import { GenAi, Spanledger } from '../../core/events/attributes.js';
import { type OpenSpan, statedKind } from '../../core/genai/libraries/recognise.js';
import { sideTable } from '../runtime/short-lived.js';

/** What another library's span takes from the agent spans above it. It holds no span, so it keeps none alive. */
export interface Lineage {
  /** Of the nearest agent span above. */
  readonly spanId: string;
  readonly inAgent: boolean;
  /** Whether the nearest agent span above is a model call, which may be this one as a higher layer sees it. */
  readonly inModel: boolean;
  readonly agentName?: AttributeValue;
  readonly conversationId?: AttributeValue;
  readonly purpose?: AttributeValue;
}

const lineages = sideTable<object, Lineage>();

export function lineageOf(span: object): Lineage | undefined {
  return lineages.get(span);
}

/** Called as a span starts. */
export function traceLineage(span: object, parent: (Span & Partial<OpenSpan>) | undefined): void {
  if (!parent?.attributes) return;
  const above = lineages.get(parent);
  const kind = statedKind(parent as OpenSpan);
  if (!kind) {
    if (above) lineages.set(span, above);
    return;
  }
  const attributes = parent.attributes as Record<string, AttributeValue | undefined>;
  lineages.set(span, {
    spanId: parent.spanContext().spanId,
    inAgent:
      kind === 'run' || kind === 'agent' || attributes[Spanledger.framework] !== undefined || above?.inAgent === true,
    inModel: kind === 'model',
    agentName: attributes[GenAi.agentName] ?? attributes['ai.telemetry.functionId'] ?? above?.agentName,
    conversationId: attributes[GenAi.conversationId] ?? above?.conversationId,
    purpose: attributes[Spanledger.purpose] ?? above?.purpose,
  });
}
