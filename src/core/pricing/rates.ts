import { COUNTS, type Count, countsIn, INCLUDED_IN, type Usage } from '../genai/usage.js';

const [THOUSAND, MILLION, HOUR] = [1e3, 1e6, 3600];

/** For each count: the name of its rate, how many the rate is for, and the price table's key for it. */
export const UNITS = {
  inputTokens: ['input', MILLION, 'input_mtok'],
  outputTokens: ['output', MILLION, 'output_mtok'],
  cachedTokens: ['cachedInput', MILLION, 'cache_read_mtok'],
  cacheWriteTokens: ['cacheWrite', MILLION, 'cache_write_mtok'],
  reasoningTokens: ['reasoning', MILLION, 'output_reasoning_mtok'],
  cacheWrite1hTokens: ['cacheWrite1h', MILLION, 'cache_write_1h_mtok'],
  citationTokens: ['citation', MILLION, 'output_citation_mtok'],
  inputAudioTokens: ['inputAudio', MILLION, 'input_audio_mtok'],
  cachedAudioTokens: ['cachedAudio', MILLION, 'cache_audio_read_mtok'],
  outputAudioTokens: ['outputAudio', MILLION, 'output_audio_mtok'],
  inputImageTokens: ['inputImage', MILLION, 'input_image_mtok'],
  cachedImageTokens: ['cachedImage', MILLION, 'cache_image_read_mtok'],
  outputImageTokens: ['outputImage', MILLION, 'output_image_mtok'],
  inputVideoTokens: ['inputVideo', MILLION, 'input_video_mtok'],
  cachedVideoTokens: ['cachedVideo', MILLION, 'cache_video_read_mtok'],
  outputVideoTokens: ['outputVideo', MILLION, 'output_video_mtok'],
  webSearches: ['per1kWebSearches', THOUSAND, 'web_searches_kcount'],
  fileSearches: ['per1kFileSearches', THOUSAND, 'storage_searches_kcount'],
  codeExecutions: ['per1kCodeExecutions', THOUSAND, 'code_executions_kcount'],
  imageGenerations: ['per1kImageGenerations', THOUSAND, undefined],
  otherToolCalls: ['per1kOtherToolCalls', THOUSAND, undefined],
  audioSeconds: ['perAudioHour', HOUR, 'audio_hours'],
  characters: ['per1mCharacters', MILLION, 'input_mchars'],
  textMessages: ['per1kTextMessages', THOUSAND, 'input_text_messages_kcount'],
  pages: ['per1kPages', THOUSAND, 'input_document_kpages'],
  annotatedPages: ['per1kAnnotatedPages', THOUSAND, 'input_annotated_document_kpages'],
} as const satisfies Record<Count, readonly [string, number, string | undefined]>;

export type RateName = (typeof UNITS)[Count][0] | 'per1kRequests';

export const RATE_NAMES: readonly RateName[] = [...COUNTS.map((count) => UNITS[count][0]), 'per1kRequests'];

/** Dollars. With `tiers`, a prompt of more than `start` tokens moves the whole call to that `price`. */
export type Rate = number | { base: number; tiers: readonly { start: number; price: number }[] };

/** A model's rates. */
export type Rates = Partial<Record<RateName, Rate>>;

/** The rates that one call was charged at. */
export type AppliedRates = Partial<Record<RateName, number>>;

export function rateOf<Value>(rates: Partial<Record<RateName, Value>>, count: Count): Value | undefined {
  return rates[UNITS[count][0]];
}

/** Picks the rates for the counts that a call has, at the length of its prompt. */
export function applyRates(rates: Rates, usage: Usage, promptTokens = usage.inputTokens ?? 0): AppliedRates {
  const applied: AppliedRates = {};
  const apply = (name: RateName): void => {
    const rate = rates[name];
    if (typeof rate === 'number') applied[name] = rate;
    else if (rate) applied[name] = rate.tiers.findLast(({ start }) => promptTokens > start)?.price ?? rate.base;
  };
  for (const count of countsIn(usage)) if (usage[count]) apply(UNITS[count][0]);
  apply('per1kRequests');
  return applied;
}

const narrowestFirst = (a: Count, b: Count): number => INCLUDED_IN[b].length - INCLUDED_IN[a].length;

/**
 * Charges each token once, at the narrowest rate that it has. Undefined if the parts exceed their whole.
 *
 * This is genai-prices' arithmetic, and a test keeps the two equal. It is here so that a stored cost can be checked without
 * the table, and because `calcPrice` takes 9 µs even when it is handed the rates.
 */
export function dollarsFor(usage: Usage, rates: AppliedRates): number | undefined {
  const left = { ...usage };
  let dollars = (rates.per1kRequests ?? 0) / THOUSAND;
  for (const count of countsIn(usage).sort(narrowestFirst)) {
    const rate = rateOf(rates, count);
    if (rate === undefined) continue;
    const amount = left[count] as number;
    if (!(amount >= 0)) return undefined;
    dollars += (amount * rate) / UNITS[count][1];
    for (const whole of INCLUDED_IN[count]) left[whole] = (left[whole] ?? 0) - amount;
  }
  return dollars;
}

/** Whole picodollars, so that float noise stays out of bills and sums can be exact. */
export function roundMoney(dollars: number): number {
  return Math.round(dollars * 1e12) / 1e12;
}
