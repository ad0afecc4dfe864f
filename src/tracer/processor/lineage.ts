import type { AttributeValue, Span } from '@opentelemetry/api';
import { GenAi, Spanledger } from '../../core/events/attributes.js';
import type { Lineage } from '../../core/genai/libraries/lineage.js';
import { type OpenSpan, statedKind } from '../../core/genai/libraries/recognise.js';
import { sideTable } from '../runtime/short-lived.js';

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
