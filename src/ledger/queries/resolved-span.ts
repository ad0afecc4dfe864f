import { GenAi, LABEL_PREFIX, Spanledger } from '../../core/events/attributes.js';
import { carriedTypes } from '../../core/events/readers.js';
import { markRepeat } from '../../core/genai/calls/mark.js';
import { normaliseSpan } from '../../core/normalise/span.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { LIST_PRICES, type Outline } from '../store/outline.js';

/** Makes a stored span, in place, what our processor would have: `outline` is its own, in the resolved trace. */
export function asResolved(span: OtlpSpan, outline: Outline): OtlpSpan {
  if (outline.origin !== 'finished' && outline.kind) {
    normaliseSpan(span, { prices: LIST_PRICES, content: true });
    const labels = Object.entries(JSON.parse(outline.labels ?? '{}'));
    const inherited = {
      [Spanledger.kind]: outline.kind,
      [Spanledger.orgId]: outline.orgId,
      [Spanledger.purpose]: outline.purpose,
      [GenAi.agentName]: outline.agentName,
      [GenAi.conversationId]: outline.conversationId,
      ...Object.fromEntries(labels.map(([key, value]) => [LABEL_PREFIX + key, value])),
    };
    for (const [key, value] of Object.entries(inherited)) if (value !== undefined) span.attributes[key] = value;
  }
  const { kind, gives, charge, isRepeat } = outline;
  if (isRepeat) markRepeat(span.attributes);
  else if (gives || (charge && (kind === 'run' || kind === 'agent'))) {
    const own = kind === 'model' ? [] : carriedTypes('agent', span.attributes);
    span.attributes[Spanledger.eventTypes] = [...own, ...(gives ? [gives] : carriedTypes('model', span.attributes))];
  }
  return span;
}
