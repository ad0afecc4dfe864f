import { GenAi, SERVER_ADDRESS, Spanledger } from '../../events/attributes.js';
import type { SpanAttributes } from '../../events/span-record.js';
import { isObject, parseOrKeep } from '../../json/json.js';
import { hostOf } from '../../pricing/sellers.js';
import { providerOfModel } from '../provider.js';
import { ADK, type Field, LIBRARY_NAMES, PROVIDERS, SPELLINGS } from './table.js';

const NAMES = [
  'requestModel',
  'responseModel',
  'responseId',
  'agentName',
  'conversationId',
  'toolName',
  'toolCallId',
] as const;
// The AI SDK names a provider together with its API.
const API_SUFFIX = /\.(chat|responses|messages|completion|(text)?embeddings?)$/;

/** Each spelling as its key and its path in that key's JSON. A reply is JSON even without a path. */
const PLACES = new Map(
  Object.entries(SPELLINGS).map(([field, spellings]) => [
    field,
    spellings.map((spelling) => {
      const [key = '', path] = spelling.split('>');
      return { key, path: path?.split('.') ?? (field === 'reply' ? [] : undefined) };
    }),
  ]),
);

/** Reads one span's attributes in any library's spelling. */
export class Spelled {
  readonly attributes: SpanAttributes;
  /** Undefined if JSON is not to be looked into. */
  readonly #parsed: Map<string, unknown> | undefined;

  /** JSON may hold a whole conversation, so it is parsed only for a span that can be a model call. */
  constructor(attributes: SpanAttributes, { intoJson = false } = {}) {
    this.attributes = attributes;
    this.#parsed = intoJson ? new Map() : undefined;
  }

  /** The first spelling of a field that gives a value. */
  find<Value>(field: Field, read: (value: unknown) => Value | undefined): Value | undefined {
    for (const { key, path } of PLACES.get(field) ?? []) {
      if (this.attributes[key] === undefined) continue;
      const found = path ? this.json(key, path) : this.attributes[key];
      const value = found === undefined ? undefined : read(found);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  /** By today's GenAI key, or else by another. */
  name(field: Field): string | undefined {
    const key = (GenAi as Partial<Record<Field, string>>)[field];
    return nameOf(key && this.attributes[key]) ?? this.find(field, nameOf);
  }

  json(key: string, path: readonly string[] = []): unknown {
    if (!this.#parsed) return undefined;
    const value = this.attributes[key];
    if (typeof value === 'string' && !this.#parsed.has(key)) {
      // LangSmith writes a Python dict as it prints.
      this.#parsed.set(key, parseOrKeep(value.startsWith("{'") ? value.replaceAll("'", '"') : value));
    }
    const json = this.#parsed.get(key) ?? value;
    return path.reduce((at, name) => (isObject(at) ? at[name] : undefined), json);
  }
}

/** Puts names and the provider under today's GenAI keys. */
export function respellNames(spelled: Spelled): void {
  for (const field of NAMES) spelled.attributes[GenAi[field]] = spelled.name(field);
  spelled.attributes[GenAi.provider] = providerOf(spelled);
}

/** The same for what only a model call has. */
export function respellRequest(spelled: Spelled): void {
  const { attributes } = spelled;
  const reason = spelled.find('finishReasons', nameOf);
  attributes[GenAi.finishReasons] ??= reason && [reason];
  attributes[SERVER_ADDRESS] ??= spelled.find('baseUrl', hostOf);
  attributes[Spanledger.requestTier] ??= spelled.name('requestTier');
}

/** Text, or a number as text. Anything else names nothing. */
export function nameOf(value: unknown): string | undefined {
  if (typeof value === 'number') return String(value);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function providerOf(spelled: Spelled): string | undefined {
  const { attributes } = spelled;
  const said = spelled.name('provider')?.toLowerCase();
  // Strands, which alone stamps a start time, may put the service's name there. ADK says `gemini` of any model.
  const saysAnything = attributes['gen_ai.event.start_time'] !== undefined;
  const isGuess = said === 'gemini' && attributes[`${ADK}.invocation_id`] !== undefined;
  if (said === undefined || LIBRARY_NAMES.has(said) || saysAnything || isGuess) {
    return providerOfModel(spelled.name('responseModel')) ?? providerOfModel(spelled.name('requestModel'));
  }
  return PROVIDERS.find(([pattern]) => pattern.test(said))?.[1] ?? said.replace(API_SUFFIX, '');
}
