import type { Attributes, AttributeValue } from '@opentelemetry/api';
import { CONTENT_FIELDS, GenAi, Spanledger } from '../events/attributes.js';
import { eventTypesOf } from '../events/decode.js';
import type { CustomEvents } from '../events/event.js';
import { contentOf } from '../events/readers.js';
import { payloadProblem } from '../events/validate.js';
import { parseArguments } from '../genai/parts.js';
import { isObject, type Json, parseOrKeep, sameJson } from '../json/json.js';
import { toJson } from '../json/snapshot.js';
import type { SpanView } from '../otlp/span-view.js';
import type { ContentCapture } from './content.js';
import { applyContentPolicy } from './payload-content.js';

/** An attribute's value as the policy lets it out, in the form it came in: JSON text or plain text. */
export function allowedValue(
  key: string,
  value: unknown,
  content: ContentCapture | undefined,
): AttributeValue | undefined {
  if (!content) return undefined;
  const field = CONTENT_FIELDS.get(key) ?? key;
  if (typeof value !== 'string') {
    const text = content.json(field, value);
    const allowed = text === undefined ? undefined : JSON.parse(text);
    return sameJson(value, allowed) ? (value as AttributeValue) : text;
  }
  if (key === GenAi.toolArguments || key === GenAi.toolResult) return content.json(field, parseArguments(value));
  if (content.passes(value)) return value.toWellFormed();
  const parsed = key === GenAi.evaluationExplanation || !/^\s*["[{]/.test(value) ? value : parseOrKeep(value);
  return parsed === value ? content.text(field, value) : content.json(field, parsed);
}

/** Applies the policy to a handoff's context and a whole payload, on a span that was not recorded under it. */
export function filterEventContent(
  view: SpanView,
  context: Json | undefined,
  content: ContentCapture | undefined,
  customEvents: CustomEvents | undefined,
): void {
  const { attributes } = view;
  if (context !== undefined) {
    const kept = contentOf(attributes, Spanledger.handoffContext);
    if (kept === undefined) attributes[Spanledger.handoffPrivacy] = 'hashed';
    else if (!sameJson(kept, toJson(context))) attributes[Spanledger.handoffPrivacy] = 'redacted';
  }
  if (attributes[Spanledger.payload] !== undefined) filterPayload(view, content, customEvents);
}

function filterPayload(
  view: SpanView,
  content: ContentCapture | undefined,
  customEvents: CustomEvents | undefined,
): void {
  const { attributes } = view;
  const types = eventTypesOf(attributes);
  const payload = toJson(contentOf(attributes, Spanledger.payload));
  const invalid = types.map((type) => payloadProblem(type, payload, customEvents)).find(Boolean);
  if (invalid) attributes[Spanledger.invalid] ??= invalid;
  if (invalid || types.length === 0) {
    view.remove(Spanledger.payload);
    return;
  }
  if (isObject(payload)) for (const type of types) applyContentPolicy(type, payload, content);
  attributes[Spanledger.payload] = JSON.stringify(payload);
}

/** Span events, such as recorded exceptions, are content but for their names and an exception's type. */
export function filterSpanEvents(view: SpanView, content: ContentCapture | undefined): void {
  if (view.events.length === 0) return;
  view.events = view.events.map((event) => {
    const attributes: Attributes = {};
    for (const [key, value] of Object.entries(event.attributes ?? {})) {
      const allowed = key === 'exception.type' ? value : allowedValue(key, value, content);
      if (allowed !== undefined) attributes[key] = allowed;
    }
    return { ...event, attributes };
  });
}

export function filterStatus(view: SpanView, content: ContentCapture | undefined): void {
  if (view.status.message)
    view.status = { code: view.status.code, message: content?.text('error', view.status.message) };
}
