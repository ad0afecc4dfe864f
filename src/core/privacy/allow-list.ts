import type { Attributes } from '@opentelemetry/api';
import { CONTENT_FIELDS, GenAi, SAMPLING_SETTINGS } from '../events/attributes.js';
import { byKey, isGenAiKey } from '../genai/libraries/recognise.js';
import { toJson } from '../json/snapshot.js';
import type { SpanView } from '../otlp/span-view.js';
import type { ContentCapture } from './content.js';
import { describeError } from './errors.js';
import { allowedEventName, allowedSpanName } from './names.js';
import { namesSecret, withoutSecrets } from './secrets.js';
import { allowedValue } from './span-content.js';

/** Keys that name things. Other libraries keep prompts under any key, so whatever is not listed is content. */
const LABELS: ReadonlySet<string> = new Set([
  ...[
    'operation.name',
    'provider.name',
    'system',
    'conversation.id',
    'agent.id',
    'agent.name',
    'agent.version',
    'workflow.name',
    'data_source.id',
    'tool.name',
    'tool.type',
    'tool.status',
    'tool.call.id',
    'output.type',
    'request.model',
    'response.id',
    'response.model',
    'response.finish_reasons',
  ].map((key) => `gen_ai.${key}`),
  ...['operationId', 'model.id', 'model.provider', 'response.finishReason', 'telemetry.functionId'].map(
    (key) => `ai.${key}`,
  ),
  ...['model_name', 'provider', 'system', 'request.type'].map((key) => `llm.${key}`),
  ...['request.method', 'response.status_code', 'route'].map((key) => `http.${key}`),
  'openinference.span.kind',
  'mastra.span.type',
  'tool.name',
  'session.id',
  'error.type',
  'server.address',
  'server.port',
]);

/** Namespaces whose numbers and flags are counts, timings and settings. */
const MEASURES =
  /^(gen_ai\.(usage|request|response|client|server|execute_tool|embeddings)\.|ai\.(usage\.|settings\.\w+$|(response|stream)\.(ms|avg))|llm\.(token_count|usage)\.)/;

/** Values that hold settings and metadata, where a key can ride along. */
const SETTINGS = /metadata|parameters|settings|context|options|config|llm_request/i;

/** Applies the content policy to every place on another library's span that can hold text, but for the status. */
export function filterForeign(view: SpanView, content: ContentCapture | undefined): void {
  view.attributes = allowed(view.attributes, content);
  view.name = allowedSpanName(view, content);
  filterLinksAndEvents(view, content);
}

/** Links and span events, such as recorded exceptions, are content but for their labels. */
export function filterLinksAndEvents(view: SpanView, content: ContentCapture | undefined): void {
  if (view.links.length + view.events.length === 0) return;
  view.links = view.links.map((link) =>
    link.attributes ? { ...link, attributes: allowed(link.attributes, content) } : link,
  );
  view.events = view.events.map((event) => ({
    ...event,
    name: allowedEventName(event.name, content),
    attributes: allowed(event.attributes, content),
  }));
}

/** On a span of our shape, filters the keys that can hold prompts, except values that are `captured` already. */
export function filterPromptKeys(
  view: SpanView,
  content: ContentCapture | undefined,
  captured: readonly unknown[],
): void {
  for (const key in view.attributes) {
    if (!holdsPrompts(key)) continue;
    const value = view.attributes[key];
    if (value === undefined || captured.includes(value)) continue;
    view.attributes[key] = CONTENT_FIELDS.has(key)
      ? allowedValue(key, value, content)
      : allowed({ [key]: value }, content)[key];
    if (view.attributes[key] === undefined) view.remove(key);
  }
}

const OUR_KEYS: ReadonlySet<string> = new Set([
  ...Object.values(GenAi),
  ...SAMPLING_SETTINGS.map(({ attribute }) => attribute),
]);
const holdsPrompts = byKey(
  (key) => CONTENT_FIELDS.has(key) || (isGenAiKey(key) && !LABELS.has(key) && !OUR_KEYS.has(key)),
);

function allowed(attributes: Attributes | undefined, content: ContentCapture | undefined): Attributes {
  const kept: Attributes = {};
  for (const key in attributes) {
    const value = attributes[key];
    if (value === undefined || key.startsWith('spanledger.')) continue;
    const isMeasure = (typeof value === 'number' || typeof value === 'boolean') && MEASURES.test(key);
    if (key === 'exception.type') kept[key] = describeError({ name: String(value) }).type;
    else if (isMeasure || LABELS.has(key)) kept[key] = typeof value === 'string' ? value.toWellFormed() : value;
    else if (content && !namesSecret(key)) {
      const text = allowedValue(key, SETTINGS.test(key) ? withoutSecrets(toJson(value)) : value, content);
      if (text !== undefined) kept[key] = text;
    }
  }
  return kept;
}
