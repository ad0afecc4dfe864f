import { CONTENT_FIELDS, Spanledger } from '../../core/events/attributes.js';
import { eventTypesOf } from '../../core/events/decode.js';
import { contentOf } from '../../core/events/readers.js';
import type { SpanAttributes } from '../../core/events/span-record.js';
import { isFinished } from '../../core/genai/calls/facts.js';
import { adoptSpan } from '../../core/genai/libraries/adopt.js';
import { isForeignGenAi } from '../../core/genai/libraries/recognise.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { SpanView } from '../../core/otlp/span-view.js';
import { filterForeign, filterPromptKeys } from '../../core/privacy/allow-list.js';
import { allowedEventName } from '../../core/privacy/names.js';
import { applyContentPolicy } from '../../core/privacy/payload-content.js';
import type { KeyValue, SpanJson } from './edit-spans.js';
import { anyValueOf } from './formats/plain-span.js';

/** What a processor with content off would have let out of a stored span. Its figures stay as they were. */
export function stripContent(json: SpanJson, span: OtlpSpan): SpanJson {
  const isOurs = isFinished(span.attributes) || span.attributes[Spanledger.kind] !== undefined;
  if (!isOurs && !isForeignGenAi(span)) return json;
  const before = { ...span.attributes };
  const view = Object.assign(Object.create(SpanView.prototype) as SpanView, {
    name: span.name,
    attributes: span.attributes,
    links: [],
    events: [],
  });
  if (isOurs) stripOurs(view);
  else stripForeign(view, span);

  const stored = new Map(json.attributes?.map((attribute) => [attribute.key, attribute]));
  const stripped = {
    ...json,
    name: view.name,
    attributes: Object.entries(view.attributes).flatMap(([key, value]): KeyValue | [] => {
      if (value === undefined) return [];
      return (value === before[key] && stored.get(key)) || { key, value: anyValueOf(value) };
    }),
    status: json.status && { ...json.status, message: undefined },
    events: listIn(json.events)?.map((event) => ({
      ...event,
      name: allowedEventName(String(event?.name), undefined),
      attributes: listIn(event?.attributes)?.filter((attribute) => attribute?.key === 'exception.type'),
    })),
    links: listIn(json.links)?.map((link) => ({ ...link, attributes: undefined })),
  };
  return JSON.stringify(stripped) === JSON.stringify(json) ? json : stripped;
}

function stripOurs(view: SpanView): void {
  const { attributes } = view;
  if (attributes[Spanledger.handoffContext] !== undefined) attributes[Spanledger.handoffPrivacy] = 'hashed';
  filterPromptKeys(view, undefined, []);
  const payload = contentOf(attributes, Spanledger.payload);
  if (payload === undefined) return;
  for (const type of eventTypesOf(attributes)) applyContentPolicy(type, payload, undefined, undefined);
  attributes[Spanledger.payload] = JSON.stringify(payload);
}

/** Libraries keep usage inside their content, so the span gets our spellings before that goes. */
function stripForeign(view: SpanView, span: OtlpSpan): void {
  adoptSpan(span);
  const own: SpanAttributes = { [Spanledger.standby]: true };
  for (const [key, value] of Object.entries(span.attributes)) {
    if ((key.startsWith('spanledger.') || key === 'user.id') && !CONTENT_FIELDS.has(key)) own[key] = value;
  }
  filterForeign(view, undefined);
  Object.assign(view.attributes, own);
  stripOurs(view);
}

const listIn = <Item>(list: Item[] | undefined): Item[] | undefined => (Array.isArray(list) ? list : undefined);
