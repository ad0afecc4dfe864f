import type { UsageGap } from '../genai/billing.js';
import { type Count, countsIn, INCLUDED_IN, MAIN_COUNTS, type Usage } from '../genai/usage.js';
import type { UnpricedReason } from './cost.js';
import type { Listing } from './list-price.js';
import { type Rates, rateOf } from './rates.js';

/** Counts that cost what the count around them does, unless they have a rate of their own. */
const NEEDS_NO_RATE: ReadonlySet<Count> = new Set([
  'outputTokens',
  'cachedTokens',
  'cacheWriteTokens',
  'reasoningTokens',
  'citationTokens',
  'inputImageTokens',
  'inputVideoTokens',
  'cachedAudioTokens',
  'cachedImageTokens',
  'cachedVideoTokens',
]);

const CACHED_MEDIA = [
  ['inputAudioTokens', 'cachedAudioTokens'],
  ['inputImageTokens', 'cachedImageTokens'],
  ['inputVideoTokens', 'cachedVideoTokens'],
] as const;

/** The shortest prompt that sellers cache. */
const MIN_CACHED_TOKENS = 1024;

/** Why these rates and counts give no exact cost, or undefined if they do. */
export function doubtAbout(usage: Usage, listing: Listing, gap: UsageGap | undefined): UnpricedReason | undefined {
  if (listing.doubt) return listing.doubt;
  if (listing.lacksRateFor?.(usage)) return 'missing_rate';
  const rates = listing.rates ?? {};
  return doubtOfCounts(usage, rates) ?? (gap ? doubtOfGap(gap, usage, rates) : undefined);
}

function doubtOfCounts(usage: Usage, rates: Rates): UnpricedReason | undefined {
  const hasRate = (count: Count): boolean => rateOf(rates, count) !== undefined;
  if (MAIN_COUNTS.some((count) => hasRate(count) && usage[count] === undefined)) return 'partial_usage';

  // A model that is billed by time or by the page may tell its tokens too.
  const tokensAreFree = !hasRate('inputTokens') && MAIN_COUNTS.some(hasRate);
  const isFree = (count: Count): boolean => NEEDS_NO_RATE.has(count) || (tokensAreFree && count.endsWith('Tokens'));
  if (countsIn(usage).some((count) => usage[count] && !hasRate(count) && !isFree(count))) return 'missing_rate';

  // Where both media and cached tokens have rates of their own, it matters how far they overlap.
  for (const [sent, cached] of CACHED_MEDIA) {
    if (!usage[sent] || !usage.cachedTokens || !INCLUDED_IN[cached].every(hasRate)) continue;
    const sameRates = rateOf(rates, sent) === rates.input && rateOf(rates, cached) === rates.cachedInput;
    if (usage[cached] === undefined && !sameRates) return 'partial_usage';
    if (usage[cached] && !hasRate(cached)) return 'missing_rate';
  }
  return undefined;
}

function doubtOfGap(
  gap: UsageGap,
  { inputTokens = 0, cachedTokens = 0 }: Usage,
  rates: Rates,
): UnpricedReason | undefined {
  if (gap === 'refused') return 'maybe_not_billed';
  if (gap === 'no_cache_counts') {
    return inputTokens >= MIN_CACHED_TOKENS && rates.cachedInput !== undefined ? 'partial_usage' : undefined;
  }
  if (gap === 'no_cache_writes') {
    const mayHaveWritten = inputTokens >= MIN_CACHED_TOKENS && inputTokens > cachedTokens;
    return mayHaveWritten && rateOf(rates, 'cacheWriteTokens') !== undefined ? 'partial_usage' : undefined;
  }
  if (gap !== 'summed') return 'partial_usage';
  const mayBeLong = Object.values(rates).some(
    (rate) => typeof rate === 'object' && rate.tiers.some(({ start }) => inputTokens > start),
  );
  return mayBeLong || rates.per1kRequests ? 'summed_usage' : undefined;
}
