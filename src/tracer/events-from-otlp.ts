import { decodeSpan } from '../core/events/decode.js';
import type { AgentEvent, CustomEvent, CustomEvents } from '../core/events/event.js';
import { normaliseSpans } from '../core/normalise/spans.js';
import { checkOptions, Rule } from '../core/options.js';
import { type InvalidSpan, spansFromOtlp } from '../core/otlp/read-json.js';
import { PriceBook } from '../core/pricing/price-book.js';
import { CUSTOM_EVENTS } from './processor/options.js';
import { warnOnce } from './runtime/problems.js';

export interface EventsFromOtlpOptions<Custom extends CustomEvents> {
  customEvents?: Custom;
  /** Called for each span that gives no event. Default: one process warning. */
  onInvalid?: (span: InvalidSpan) => void;
}

let prices: PriceBook | undefined;

/** The events of an OTLP/JSON `ExportTraceServiceRequest`, each once. Throws if it is not such a request. */
export function eventsFromOtlp<Custom extends CustomEvents = Record<never, never>>(
  request: unknown,
  options?: EventsFromOtlpOptions<Custom>,
): (AgentEvent | CustomEvent<Custom>)[] {
  // As a callback of flatMap, this is given an index.
  if (typeof options === 'object') {
    checkOptions('eventsFromOtlp', options, { customEvents: CUSTOM_EVENTS, onInvalid: Rule.function });
  }
  const { customEvents, onInvalid = warnOfInvalid } = options ?? {};
  const events = new Map<string, unknown>();
  prices ??= new PriceBook();
  for (const span of normaliseSpans(spansFromOtlp(request, onInvalid), { prices, content: true })) {
    const decoded = decodeSpan(span, { customEvents });
    if (decoded.invalid) onInvalid({ reason: decoded.invalid, traceId: span.traceId, spanId: span.spanId });
    for (const event of decoded.events) events.set(event.event_id, event);
  }
  return [...events.values()] as AgentEvent[];
}

function warnOfInvalid({ reason }: InvalidSpan): void {
  warnOnce('invalid_event', `A span gave no event: ${reason}`);
}
