import { defined } from '../json/json.js';
import { GenAi, Spanledger } from './attributes.js';
import type { CustomEvents, EventOf } from './event.js';
import { labelsOf } from './labels.js';
import { carriedTypes, READERS, type Reader, WHOLE_PAYLOAD } from './readers.js';
import { kindOf, nanosText, type SpanAttributes, type SpanRecord } from './span-record.js';
import { isBuiltIn, payloadProblem } from './validate.js';

export type AnyEvent = EventOf<string, unknown>;

export interface DecodeOptions {
  customEvents?: CustomEvents;
  /** Which types to return. The others are still validated, but their content is never parsed. Default: all. */
  wants?: (type: string) => boolean;
  /** For readers that cannot have the application's schemas: passes on the custom events that its processor accepted. */
  trustCustomEvents?: boolean;
}

export interface Decoded {
  events: AnyEvent[];
  /** Why the span gives no event. */
  invalid?: string;
}

export const MISSING_TENANT =
  'org_id: the span has no tenant; start it inside withOrg(id, fn), with an id of 1 to 256 characters';

export function eventTypesOf(attributes: SpanAttributes): readonly string[] {
  const listed = attributes[Spanledger.eventTypes];
  if (listed === undefined) return carriedTypes(kindOf(attributes), attributes);
  return Array.isArray(listed) ? listed.map(String) : [String(listed)];
}

/** The one way from a span to its events: subscribers, the commands and the inspector all come through here. */
export function decodeSpan(span: SpanRecord, options: DecodeOptions = {}): Decoded {
  try {
    return decode(span, options);
  } catch (error) {
    // Stored spans may hold any type of value under any key.
    return { events: [], invalid: `attributes: a value has the wrong type or is nested too deeply (${error})` };
  }
}

function decode(span: SpanRecord, options: DecodeOptions): Decoded {
  const { attributes } = span;
  if (attributes[Spanledger.invalid] !== undefined)
    return { events: [], invalid: String(attributes[Spanledger.invalid]) };
  const types = eventTypesOf(attributes);
  const orgId = attributes[Spanledger.orgId];
  if (typeof orgId !== 'string' || orgId === '') {
    return types.length > 0 || kindOf(attributes) ? { events: [], invalid: MISSING_TENANT } : { events: [] };
  }
  const events: AnyEvent[] = [];
  for (const type of types) {
    const reader = (attributes[Spanledger.payload] === undefined && READERS.get(type)) || WHOLE_PAYLOAD;
    const wanted = options.wants?.(type) ?? true;
    const payload = reader.payload(span, wanted);
    const trusted = options.trustCustomEvents && payload !== undefined && !isBuiltIn(type);
    const invalid = trusted ? undefined : payloadProblem(type, payload, options.customEvents);
    if (invalid) return { events: [], invalid };
    if (wanted) events.push(envelope(span, orgId, type, payload, reader));
  }
  return { events };
}

function envelope(span: SpanRecord, orgId: string, type: string, payload: unknown, reader: Reader): AnyEvent {
  const { attributes } = span;
  const event: AnyEvent = {
    event_type: type,
    event_id: `${span.traceId}:${span.spanId}:${type}`,
    org_id: orgId,
    trace_id: span.traceId,
    span_id: span.spanId,
    timestamp_ns: nanosText(type === 'agent.input' ? span.startTime : span.endTime),
    payload,
  };
  if (span.parentSpanId) event.parent_span_id = span.parentSpanId;
  if (attributes[GenAi.agentName] !== undefined) event.agent_name = String(attributes[GenAi.agentName]);
  if (attributes[GenAi.conversationId] !== undefined) event.conversation_id = String(attributes[GenAi.conversationId]);
  const labels = labelsOf(attributes);
  if (labels) event.labels = labels;
  const metadata = reader.metadata && defined(reader.metadata(span));
  if (metadata && Object.keys(metadata).length > 0) event.metadata = metadata;
  return event;
}
