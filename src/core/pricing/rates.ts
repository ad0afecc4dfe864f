import type { ModelPrice } from '@pydantic/genai-prices';
import type { Usage } from '../genai/usage.js';

const isCount = (tokens: number): boolean => Number.isSafeInteger(tokens) && tokens >= 0;

/** Undefined when the usage is partial or contradicts itself: a guess would pass for a bill. */
export function dollarsFor(usage: Usage, rates: ModelPrice): number | undefined {
  const { inputTokens, cachedTokens = 0, cacheWriteTokens = 0, reasoningTokens = 0 } = usage;
  const outputTokens = usage.outputTokens ?? (rates.output_mtok === undefined ? 0 : undefined);
  if (inputTokens === undefined || outputTokens === undefined || rates.input_mtok === undefined) return undefined;
  const freshTokens = inputTokens - cachedTokens - cacheWriteTokens;
  if (![inputTokens, freshTokens, cachedTokens, cacheWriteTokens, outputTokens].every(isCount)) return undefined;

  // A long prompt moves the whole call to a dearer tier.
  const rate = (price: ModelPrice[string] = 0): number =>
    typeof price === 'number' ? price : (price.tiers.findLast(({ start }) => inputTokens > start)?.price ?? price.base);
  const reasoning = rates.output_reasoning_mtok === undefined ? 0 : Math.min(reasoningTokens, outputTokens);
  const microDollars =
    freshTokens * rate(rates.input_mtok) +
    cachedTokens * rate(rates.cache_read_mtok ?? rates.input_mtok) +
    cacheWriteTokens * rate(rates.cache_write_mtok ?? rates.input_mtok) +
    (outputTokens - reasoning) * rate(rates.output_mtok) +
    reasoning * rate(rates.output_reasoning_mtok) +
    1000 * rate(rates.requests_kcount);
  // Whole picodollars, so that float noise stays out of bills and sums can be exact.
  return Math.round(microDollars * 1e6) / 1e12;
}
