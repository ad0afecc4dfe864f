import type { AttributeValue } from '@opentelemetry/api';
import { CONTENT_FIELDS, GenAi, Spanledger } from '../events/attributes.js';
import { eventTypesOf } from '../events/decode.js';
import type { CustomEvents } from '../events/event.js';
import { contentOf } from '../events/readers.js';
import { payloadProblem } from '../events/validate.js';
import { type Json, sameJson } from '../json/json.js';
import { parseExactly } from '../json/json-text.js';
import { snapshot, toJson } from '../json/snapshot.js';
import type { SpanView } from '../otlp/span-view.js';
import type { ContentCapture } from './content.js';
import { rehashRedacted } from './hashes.js';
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
  if (key === GenAi.toolArguments || key === GenAi.toolResult) return content.json(field, parseExactly(value));
  if (content.passes(value)) return value.toWellFormed();
  const parsed = key === GenAi.evaluationExplanation || !/^\s*["[{]/.test(value) ? value : parseExactly(value);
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
    const { json, cut } = snapshot(context);
    if (cut) attributes[Spanledger.hashPartial] = true;
    if (kept === undefined) attributes[Spanledger.handoffPrivacy] = 'hashed';
    else if (!sameJson(kept, json) || cut) attributes[Spanledger.handoffPrivacy] = 'redacted';
  }
  if (content?.redacts) {
    rehashRedacted(view, context !== undefined);
    // Under a patch's path, a value has lost the field name by which a redactor would know it.
    view.remove(Spanledger.statePatch);
    view.remove(Spanledger.sourceEvents);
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
  for (const type of types) applyContentPolicy(type, payload, content, customEvents);
  attributes[Spanledger.payload] = JSON.stringify(payload);
}

export function filterStatus(view: SpanView, content: ContentCapture | undefined): void {
  if (view.status.message)
    view.status = { code: view.status.code, message: content?.text('error', view.status.message) };
}
