import { existsSync, readFileSync } from 'node:fs';
import { calcPrice, extractUsage, findProvider } from '@pydantic/genai-prices';
import { expect } from 'vitest';

const FILE = new URL('../../../shared/usages/replies.jsonl', import.meta.url);
if (!existsSync(FILE)) console.warn('Skipping the real usage blocks: ../shared/usages is absent.');

/**
 * Real usage blocks, as `{ host, api, stream, request_model, response_model, service_tier, usage }`. Empty where the file
 * is absent, so use `test.skipIf(usageRows.length === 0)`. Azure's masked hosts get their usual form back.
 */
export const usageRows = (existsSync(FILE) ? readFileSync(FILE, 'utf8').trim().split('\n') : [])
  .map((line) => JSON.parse(line))
  .map((row) => ({
    ...row,
    host: row.host.replace('RESOURCE.azure.com', 'resource.openai.azure.com'),
    request_model: row.request_model ?? row.response_model,
  }));

/**
 * What the call cost, worked out with none of the code under test: the seller's stated charge, else genai-prices, mended by
 * hand where it is known to be wrong. Undefined if nobody here knows, so that any figure is wrong.
 */
export function expectedUsd(row) {
  const { usage, api } = row;
  if (usage.cost !== undefined) return usage.cost + (usage.is_byok ? usage.cost_details.upstream_inference_cost : 0);
  if (usage.pydantic_ai_gateway) return usage.pydantic_ai_gateway.cost_estimate;

  const model = row.response_model ?? row.request_model;
  const provider = findProvider({
    providerApiUrl: `https://${row.host.replace(/mantle\.(.+)\.api\.aws/, 'runtime.$1.amazonaws.com')}/`,
  });
  // The table lacks the audio rates, the search fee and Google's flex tier.
  const lacksRate =
    usage.prompt_tokens_details?.audio_tokens || /search-preview/.test(model) || /FLEX/.test(usage.trafficType);
  if (!provider || lacksRate || Object.keys(usage).length === 1) return undefined;

  const listUsd = (block, id) => {
    const priceContext = row.service_tier === 'flex' ? { service_tier: 'flex' } : undefined;
    const price = calcPrice(countsOf(api, block), id, { providerId: provider.id, priceContext });
    // Mistral discounts cached tokens on every model, but the table has that rate only for some.
    const rate = block.num_cached_tokens ? 'cache_read_mtok' : 'input_mtok';
    return price?.model_price[rate] === undefined ? NaN : price.total_price;
  };
  // It reads only the top level, which leaves out compactions and advisors.
  const others = (usage.iterations ?? []).filter(({ type }) => type !== 'message');
  const usd = others.reduce((sum, turn) => sum + listUsd(turn, turn.model ?? model), listUsd(usage, model));
  return Number.isNaN(usd) ? undefined : usd;
}

const EXTRACTORS = {
  chat: ['openai', 'chat'],
  responses: ['openai', 'responses'],
  anthropic: ['anthropic', 'default'],
  converse: ['aws', 'default'],
  gemini: ['google', 'default'],
};

function countsOf(api, block) {
  const [providerId, flavor] = EXTRACTORS[api];
  const { usage } = extractUsage(findProvider({ providerId }), { usage: block, usageMetadata: block }, flavor);
  // It misses this spelling of Mistral's.
  return block.num_cached_tokens ? { ...usage, cache_read_tokens: block.num_cached_tokens } : usage;
}

/**
 * Takes `[row, api_cost_usd]` pairs. Fails on any wrong figure, or if less than `share` of the rows with a known price
 * have one. Returns the counts.
 */
export function expectRightCosts(results, share) {
  const judged = results.map(([row, usd]) => ({ row, usd, expected: expectedUsd(row) }));
  const priced = judged.filter(({ usd }) => typeof usd === 'number');
  const known = judged.filter(({ expected }) => expected !== undefined);
  const wrong = priced.filter(({ usd, expected }) => !(Math.abs(usd - expected) < 1e-9));
  expect(wrong.slice(0, 5), `${wrong.length} wrong figures`).toEqual([]);
  const unpriced = known
    .filter(({ usd }) => typeof usd !== 'number')
    .map(({ row }) => `${row.host} ${row.request_model}`);
  expect(priced.length / known.length, `unpriced: ${[...new Set(unpriced)].join(', ')}`).toBeGreaterThanOrEqual(share);
  return { rows: results.length, known: known.length, priced: priced.length };
}
