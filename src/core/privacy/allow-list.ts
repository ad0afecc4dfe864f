import type { Attributes, AttributeValue } from '@opentelemetry/api';
import { CONTENT_FIELDS, GenAi, SAMPLING_SETTINGS } from '../events/attributes.js';
import { byKey, isGenAiKey } from '../genai/libraries/recognise.js';
import { parseArguments } from '../genai/parts.js';
import { isObject, type Json } from '../json/json.js';
import { toJson } from '../json/snapshot.js';
import type { SpanView } from '../otlp/span-view.js';
import type { ContentCapture } from './content.js';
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
  'exception.type',
  'server.address',
  'server.port',
]);

/** Namespaces whose numbers and flags are counts, timings and settings. */
const MEASURES =
  /^(gen_ai\.(usage|request|response|client|server|execute_tool|embeddings)\.|ai\.(usage\.|settings\.\w+$|(response|stream)\.(ms|avg))|llm\.(token_count|usage)\.)/;

const SECRET =
  /(^|[._-])headers?($|\.)|authorization|cookie|api[._-]?key|access[_-]?key|secret|password|credential|(^|[._-]|access|auth|bearer|refresh|session)token$/i;
/** Values that hold settings and metadata, where a key can ride along. */
const SETTINGS = /metadata|parameters|settings|context|options|config|llm_request/i;
// Prose in an event's name may quote a prompt.
const EVENT_NAME = /^[\w.]{1,80}$/;

/** Applies the content policy to every place on another library's span that can hold text, but for the status. */
export function filterForeign(view: SpanView, content: ContentCapture | undefined): void {
  view.attributes = allowed(view.attributes, content);
  view.links = view.links.map((link) => ({ ...link, attributes: allowed(link.attributes, content) }));
  view.events = view.events.map((event) => ({
    ...event,
    name: EVENT_NAME.test(event.name) ? event.name : (content?.text('event_name', event.name) ?? 'event'),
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
    if (isMeasure || LABELS.has(key)) kept[key] = typeof value === 'string' ? value.toWellFormed() : value;
    else if (content && !SECRET.test(key)) {
      const text = allowedValue(key, prepared(key, value), content);
      if (text !== undefined) kept[key] = text;
    }
  }
  return kept;
}

/** Takes credentials out of settings. */
function prepared(key: string, value: AttributeValue): unknown {
  const parsed = SETTINGS.test(key) ? parseArguments(value) : undefined;
  if (typeof parsed !== 'object') return value;
  const json = withoutSecrets(toJson(parsed));
  return typeof value === 'string' ? JSON.stringify(json) : json;
}

function withoutSecrets(json: Json): Json {
  if (Array.isArray(json)) return json.map(withoutSecrets);
  if (!isObject(json)) return json;
  const fields = Object.entries(json).filter(([name]) => !SECRET.test(name));
  return Object.fromEntries(fields.map(([name, value]) => [name, withoutSecrets(value)]));
}
