import * as z from 'zod/mini';
import { isObject } from '../json/json.js';
import { makersPrice } from './list-price.js';
import { RATE_NAMES, type Rate, type Rates } from './rates.js';
import { tierOf } from './tiers.js';

/**
 * Dollars per million tokens, or for what a name says, as in `per1kWebSearches`. Cached input, cache writes, reasoning and
 * images or video that are sent cost the general rate unless they have their own.
 */
export interface ModelRates extends Rates {
  /** Rates that differ on a service tier, such as `flex`. Default: the same on every tier. */
  serviceTiers?: Record<string, Rates>;
}

/** Maps a model id or ARN to a known model's id, or to its rates. */
export type Prices = Record<string, string | ModelRates>;

/** Checks and copies `prices`. Throws a TypeError that names what is wrong. */
export function readCustomPrices(prices: Prices): Map<unknown, string | ModelRates> {
  if (!isObject(prices)) throw new TypeError('prices must be an object keyed by model id');
  const read = ([model, entry]: [string, unknown]) =>
    [model, readEntry(`prices[${JSON.stringify(model)}]`, entry)] as const;
  return new Map(Object.entries(prices).map(read));
}

function readEntry(where: string, entry: unknown): string | ModelRates {
  if (typeof entry === 'string') {
    const { rates, doubt } = makersPrice(entry, undefined, new Date());
    if (rates && doubt !== 'unknown_model') return entry;
    throw new TypeError(`${where}: ${JSON.stringify(entry)} is not in the price table; give { input, output } instead`);
  }
  if (!isObject(entry)) throw new TypeError(`${where} must be a model id or rates, such as { input, output }`);
  const { serviceTiers, ...given } = entry;
  const isByToken = (given.perAudioHour ?? given.per1kPages ?? given.per1mCharacters) === undefined;
  const rates = readRates(where, given, isByToken ? ['input', 'output'] : []);
  if (serviceTiers === undefined) return rates;
  if (!isObject(serviceTiers)) throw new TypeError(`${where}.serviceTiers must map tiers, such as flex, to rates`);
  const tiers = Object.entries(serviceTiers).map(([tier, changed]) => [
    tierOf(tier) ?? 'default',
    { ...rates, ...readRates(`${where}.serviceTiers.${tier}`, changed, []) },
  ]);
  return { ...rates, serviceTiers: Object.fromEntries(tiers) };
}

function readRates(where: string, given: unknown, required: readonly string[]): Rates {
  const dollars = z.number().check(z.nonnegative());
  const tiers = z.array(z.strictObject({ start: z.int().check(z.nonnegative()), price: dollars }));
  const rate = z.union([dollars, z.strictObject({ base: dollars, tiers })]);
  const fields = RATE_NAMES.map((name) => [name, required.includes(name) ? rate : z.optional(rate)]);
  const { data, error } = z.strictObject(Object.fromEntries(fields)).safeParse(given);
  if (data) {
    for (const value of Object.values(data) as (Rate | undefined)[]) {
      if (typeof value === 'object') value.tiers = value.tiers.toSorted((a, b) => a.start - b.start);
    }
    return data;
  }
  const unknown = error.issues.find(({ code, path }) => code === 'unrecognized_keys' && path.length === 0);
  if (unknown && 'keys' in unknown) {
    throw new TypeError(`${where}.${unknown.keys[0]} is not a rate; use ${RATE_NAMES.join(', ')}`);
  }
  const name = error.issues[0]?.path[0];
  if (name === undefined) throw new TypeError(`${where} must be an object of rates`);
  const unit = String(name).startsWith('per') ? 'dollars' : 'dollars per million tokens';
  throw new TypeError(
    `${where}.${String(name)} must be a non-negative number of ${unit}, or { base, tiers: [{ start, price }] }`,
  );
}
