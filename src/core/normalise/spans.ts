import { GenAi, Spanledger } from '../events/attributes.js';
import type { SpanAttributes } from '../events/span-record.js';
import { countCalls } from '../genai/calls/count-calls.js';
import type { SpanFacts } from '../genai/calls/facts.js';
import { markCall, markRepeat } from '../genai/calls/mark.js';
import type { OtlpSpan } from '../otlp/read-json.js';
import { type NormaliseOptions, normaliseSpan } from './span.js';

type Trace = Map<string, { span: OtlpSpan; facts: SpanFacts }>;

/** Normalises spans that are all at hand, in place, so that each call is on one of them. Returns each span once. */
export function normaliseSpans(spans: Iterable<OtlpSpan>, options: NormaliseOptions): OtlpSpan[] {
  const traces = new Map<string, Trace>();
  const distinct = new Map<string, OtlpSpan>();
  for (const span of spans) {
    const facts = normaliseSpan(span, options);
    const trace: Trace = traces.get(span.traceId) ?? new Map();
    if (trace.has(span.spanId) && facts.origin !== 'finished') continue;
    traces.set(span.traceId, trace.set(span.spanId, { span, facts }));
    distinct.set(span.traceId + span.spanId, span);
  }
  for (const trace of traces.values()) markTrace(trace);
  return [...distinct.values()];
}

function markTrace(trace: Trace): void {
  const { calls, dropped, inherited } = countCalls([...trace.values()].map(({ facts }) => facts));
  const attributesOf = (spanId: string): SpanAttributes => trace.get(spanId)?.span.attributes ?? {};
  for (const [spanId, { kind, agentName, conversationId, purpose }] of inherited) {
    Object.assign(attributesOf(spanId), {
      [Spanledger.kind]: kind,
      [GenAi.agentName]: agentName,
      [GenAi.conversationId]: conversationId,
      [Spanledger.purpose]: purpose,
    });
  }
  for (const spanId of dropped) markRepeat(attributesOf(spanId));
  for (const { named, billed, repeats } of calls) {
    const facts = trace.get(billed)?.facts as SpanFacts;
    // These already give one event of each type, under the ids that subscribers saw.
    const isSettled = facts.origin === 'finished' && (facts.emitted || facts.completes || repeats.length === 0);
    if (!isSettled) markCall(named, attributesOf(named), attributesOf(billed), repeats.map(attributesOf));
  }
}
