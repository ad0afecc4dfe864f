import { calcPrice, waitForUpdate } from '@pydantic/genai-prices';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readBilling, writeBilling } from '../../../src/core/genai/billing.js';
import { COUNTS, INCLUDED_IN } from '../../../src/core/genai/usage.js';
import { recomputeCost } from '../../../src/core/pricing/cost.js';
import { isSameModel } from '../../../src/core/pricing/model-match.js';
import { applyRates, dollarsFor, UNITS } from '../../../src/core/pricing/rates.js';

// Without an update under way, this is the bundled table.
const providers = await waitForUpdate();
const models = providers.flatMap((provider) => provider.models.map((model) => ({ provider, model })));
const priceLists = models.flatMap(({ model }) =>
  Array.isArray(model.prices) ? model.prices.map(({ prices }) => prices) : [model.prices],
);

/** Our counts under the table's names. */
const THEIR_COUNTS = {
  inputTokens: ['input_tokens'],
  outputTokens: ['output_tokens'],
  cachedTokens: ['cache_read_tokens'],
  cacheWriteTokens: ['cache_write_tokens'],
  cacheWrite1hTokens: ['cache_write_1h_tokens'],
  reasoningTokens: ['output_reasoning_tokens'],
  citationTokens: ['output_citation_tokens'],
  inputAudioTokens: ['input_audio_tokens'],
  cachedAudioTokens: ['cache_audio_read_tokens'],
  outputAudioTokens: ['output_audio_tokens'],
  inputImageTokens: ['input_image_tokens'],
  cachedImageTokens: ['cache_image_read_tokens'],
  outputImageTokens: ['output_image_tokens'],
  inputVideoTokens: ['input_video_tokens'],
  outputVideoTokens: ['output_video_tokens'],
  webSearches: ['web_searches'],
  fileSearches: ['storage_searches'],
  audioSeconds: ['audio_seconds', 'input_audio_seconds'],
  characters: ['input_characters'],
  textMessages: ['input_text_messages'],
  pages: ['input_document_pages'],
  annotatedPages: ['input_annotated_document_pages'],
};

/** Draws what each count has of its own, and adds it to those that include it. */
const usages = fc
  .record(Object.fromEntries(Object.keys(THEIR_COUNTS).map((count) => [count, fc.nat(60_000)])))
  .map((own) => {
    const usage = { ...own };
    for (const count in own) for (const whole of INCLUDED_IN[count]) usage[whole] += own[count];
    return usage;
  });

test('every kind of rate in the table has a name', () => {
  // Hours of input audio cost the same as hours of audio wherever both are listed.
  const named = new Set([...COUNTS.map((count) => UNITS[count][2]), 'requests_kcount', 'input_audio_hours']);
  expect([...new Set(priceLists.flatMap(Object.keys))].filter((key) => !named.has(key))).toEqual([]);
});

test("our sums equal the price package's own, for every shape of price list", () => {
  const shapeOf = (prices) =>
    Object.entries(prices)
      .map(([key, rate]) => key + typeof rate)
      .join();
  for (const prices of new Map(priceLists.map((prices) => [shapeOf(prices), prices])).values()) {
    const provider = { id: 'p', name: 'p', api_pattern: '', models: [{ id: 'm', match: { equals: 'm' }, prices }] };
    const rates = Object.fromEntries(COUNTS.map((count) => [UNITS[count][0], prices[UNITS[count][2]]]));
    const property = fc.property(usages, (usage) => {
      const theirs = Object.entries(THEIR_COUNTS).flatMap(([count, keys]) => keys.map((key) => [key, usage[count]]));
      const ours = dollarsFor(usage, applyRates({ ...rates, per1kRequests: prices.requests_kcount }, usage));
      expect(ours).toBeCloseTo(calcPrice(Object.fromEntries(theirs), 'm', { provider }).total_price, 9);
    });
    fc.assert(property, { seed: 5, numRuns: 20 });
  }
});

test('no id that the table spells out is taken for a look-alike', () => {
  const idsOf = (logic) => logic.or?.flatMap(idsOf) ?? (logic.equals ? [logic.equals] : []);
  const refused = models.flatMap(({ model }) =>
    [model.id, ...idsOf(model.match)].filter((id) => !isSameModel(id, model)),
  );
  expect(refused).toEqual([]);
});

test('what a call is billed for comes back from its attributes', () => {
  const counts = fc.record(Object.fromEntries(COUNTS.map((count) => [count, fc.nat()])), { requiredKeys: [] });
  const name = fc.string({ minLength: 1 });
  const sideCalls = fc.array(fc.record({ kind: name, model: name, usage: counts }), { minLength: 1 });
  const billings = fc.record(
    { usage: counts, sideCalls, serviceTier: name, region: name, chargeUsd: fc.nat(), usageGap: fc.constant('summed') },
    { requiredKeys: ['usage'] },
  );
  const property = fc.property(billings, (billing) => {
    const attributes = {};
    writeBilling(billing, (key, value) => {
      attributes[key] = value;
    });
    expect(readBilling(attributes)).toEqual(billing);
  });
  fc.assert(property, { seed: 5 });
});

test.each([
  ['[{"input":2,"output":10}]', 0.003],
  ['[{"input":2},{"input":2}]', NaN],
  ['not rates', NaN],
  [undefined, undefined],
])('the stored rates %s give %d', (rates, usd) => {
  const counts = { 'gen_ai.usage.input_tokens': 1000, 'gen_ai.usage.output_tokens': 100 };
  expect(recomputeCost({ ...counts, 'spanledger.price_rates': rates })).toBe(usd);
});
