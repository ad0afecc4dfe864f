import type { ModelPrice } from '@pydantic/genai-prices';
import { GenAi } from '../events/attributes.js';
import type { SpanRecord } from '../events/span-record.js';
import { providerOfModel } from '../genai/provider.js';
import type { Usage } from '../genai/usage.js';
import { isObject } from '../json/json.js';
import { loadTable } from './load-table.cjs';
import { dollarsFor } from './rates.js';
import { TABLE_VERSION } from './table-version.js';

/** Dollars per million tokens. */
export interface ModelRates {
  input: number;
  output: number;
  /** Default: the input rate. */
  cachedInput?: number;
}

/** Maps a model id or ARN to a known model's id, or to its rates. */
export type Prices = Record<string, string | ModelRates>;

export interface Price {
  usd: number;
  /** Where the rates came from. */
  table: string;
}

// The table's prices change only on the hour or half hour.
const SLOT_SECONDS = 1800;
const MAX_MODELS = 5000;
const LOOKUPS_PER_MODEL = 16;
// A model on one's own machine does not cost what its maker charges for it.
const SELF_HOSTED = /ollama|vllm|llama[._-]?cpp|lm[._-]?studio|local/i;

export class PriceBook {
  readonly #overrides = new Map<unknown, string | ModelPrice>();
  readonly #lookups = new Map<string, { slot: number; provider: unknown; rates: ModelPrice | null }[]>();

  /** Throws if `prices` is malformed or names a model that the table lacks. */
  constructor(prices: Prices = {}) {
    if (!isObject(prices)) throw new TypeError('prices must be an object keyed by model id');
    for (const [model, entry] of Object.entries(prices)) this.#overrides.set(model, readOverride(model, entry));
  }

  /** Loads the table now, so that the first model call need not. */
  warm(): void {
    loadTable();
  }

  /** The price of a model span at the time it ran, or undefined if it is unknown. */
  price({ attributes, startTime }: SpanRecord): Price | undefined {
    const served = attributes[GenAi.responseModel];
    const requested = attributes[GenAi.requestModel];
    const provider = attributes[GenAi.provider];
    const override = this.#overrides.get(served) ?? this.#overrides.get(requested);
    const slot = Math.floor(startTime[0] / SLOT_SECONDS);
    const rates =
      typeof override === 'object'
        ? override
        : override
          ? (this.#rates(override, provider, slot) ?? this.#rates(override, undefined, slot))
          : (this.#rates(served, provider, slot) ?? this.#rates(requested, provider, slot));
    const usage = {
      inputTokens: attributes[GenAi.inputTokens],
      outputTokens: attributes[GenAi.outputTokens] ?? (attributes[GenAi.operation] === 'embeddings' ? 0 : undefined),
      cachedTokens: attributes[GenAi.cachedTokens],
      cacheWriteTokens: attributes[GenAi.cacheWriteTokens],
      reasoningTokens: attributes[GenAi.reasoningTokens],
    } as Usage;
    const usd = rates ? dollarsFor(usage, rates) : undefined;
    return usd === undefined ? undefined : { usd, table: rates === override ? 'custom' : TABLE_VERSION };
  }

  #rates(model: unknown, provider: unknown, slot: number): ModelPrice | null {
    if (typeof model !== 'string') return null;
    const known = this.#lookups.get(model) ?? [];
    const found = known.find((lookup) => lookup.slot === slot && lookup.provider === provider);
    if (found) return found.rates;
    if (this.#lookups.size >= MAX_MODELS) this.#lookups.clear();
    const rates = lookUp(
      model,
      typeof provider === 'string' ? provider : undefined,
      new Date(slot * SLOT_SECONDS * 1000),
    );
    this.#lookups.set(model, [{ slot, provider, rates }, ...known.slice(0, LOOKUPS_PER_MODEL - 1)]);
    return rates;
  }
}

function lookUp(model: string, providerId: string | undefined, timestamp: Date): ModelPrice | null {
  if (providerId && SELF_HOSTED.test(providerId)) return null;
  // The AI SDK's default provider names a model as maker/id. It is priced at the maker's list price.
  const [, maker, makersId] = (providerId === 'gateway' && /^([^/]+)\/(.+)$/.exec(model)) || [];
  if (makersId) return lookUp(makersId, maker, timestamp);
  const { calcPrice, findProvider } = loadTable();
  const reported = providerId ? findProvider({ providerId: tableId(providerId) }) : undefined;
  const found = reported && calcPrice({}, model, { providerId: reported.id, timestamp });
  // OpenAI's client also reaches other makers' models; any other known provider has prices of its own.
  if (found || (reported && reported.id !== 'openai')) return found?.model_price ?? null;
  // An open model served through such a client may well be running for free.
  const derived = providerOfModel(model);
  if (providerId && !derived) return null;
  return calcPrice({}, model, { providerId: tableId(derived), timestamp })?.model_price ?? null;
}

/** The table spells xAI unlike the GenAI conventions. */
function tableId(providerId: string | undefined): string | undefined {
  if (providerId?.startsWith('gcp.')) return 'google';
  return providerId === 'x_ai' ? 'x-ai' : providerId;
}

function readOverride(model: string, entry: unknown): string | ModelPrice {
  const where = `prices[${JSON.stringify(model)}]`;
  if (typeof entry === 'string') {
    if (lookUp(entry, undefined, new Date())) return entry;
    throw new TypeError(`${where}: ${JSON.stringify(entry)} is not in the price table; give { input, output } instead`);
  }
  if (!isObject(entry)) throw new TypeError(`${where} must be a model id or { input, output, cachedInput? }`);
  const { input, output, cachedInput = input, ...others } = entry;
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`${where}.${unknown} is not a rate; use input, output and cachedInput`);
  for (const [name, rate] of Object.entries({ input, output, cachedInput })) {
    if (!Number.isFinite(rate) || (rate as number) < 0) {
      throw new TypeError(`${where}.${name} must be a non-negative number of dollars per million tokens`);
    }
  }
  return { input_mtok: input, output_mtok: output, cache_read_mtok: cachedInput } as ModelPrice;
}
