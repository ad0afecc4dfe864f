import type { Attributes, AttributeValue } from '@opentelemetry/api';
import { CONTENT_FIELDS, GenAi, Ledger } from '../events/attributes.js';
import { eventTypesOf } from '../events/decode.js';
import { isObject, type Json, parseOrKeep, sameJson } from '../events/json.js';
import { contentOf } from '../events/readers.js';
import { toJson } from '../events/snapshot.js';
import { payloadProblem } from '../events/validate.js';
import type { ContentCapture } from '../record/content.js';
import { parseArguments } from '../record/messages.js';
import { applyContentPolicy } from '../record/payload-content.js';
import type { Policy } from '../record/policy.js';
import type { SpanView } from './span-view.js';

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
  policy: Policy,
): void {
  const { attributes } = view;
  if (context !== undefined) {
    const kept = contentOf(attributes, Ledger.handoffContext);
    if (kept === undefined) attributes[Ledger.handoffPrivacy] = 'hashed';
    else if (!sameJson(kept, toJson(context))) attributes[Ledger.handoffPrivacy] = 'redacted';
  }
  if (attributes[Ledger.payload] !== undefined) filterPayload(view, content, policy);
}

function filterPayload(view: SpanView, content: ContentCapture | undefined, policy: Policy): void {
  const { attributes } = view;
  const types = eventTypesOf(attributes);
  const payload = toJson(contentOf(attributes, Ledger.payload));
  const invalid = types.map((type) => payloadProblem(type, payload, policy.customEvents)).find(Boolean);
  if (invalid) attributes[Ledger.invalid] ??= invalid;
  if (invalid || types.length === 0) {
    view.remove(Ledger.payload);
    return;
  }
  if (isObject(payload)) for (const type of types) applyContentPolicy(type, payload, content);
  attributes[Ledger.payload] = JSON.stringify(payload);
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
