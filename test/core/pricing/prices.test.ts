import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PriceBook } from '../../../src/core/pricing/price-book.js';
import { AgentEventProcessor, createRecorder } from '../../../src/index.js';
import { startTracing } from '../../support/tracing.js';

const PROFILE = 'arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/k3x9';
const million = { inputTokens: 1_000_000, outputTokens: 1_000_000 };

function costOf(call, prices) {
  const tracing = startTracing({ prices });
  createRecorder({ framework: 'loop' }).modelCall({ usage: million, ...call });
  return tracing.ofType('cost.record')[0];
}

// The rates are the makers' list prices per million tokens.
test.each([
  [{ model: 'gpt-4o' }, 2.5 + 10],
  [
    { model: 'gpt-4o', usage: { inputTokens: 12_000, cachedTokens: 11_500, outputTokens: 0 } },
    (500 * 2.5 + 11_500 * 1.25) / 1e6,
  ],
  [{ model: 'gpt-4o', usage: { inputTokens: 0, outputTokens: 1000, reasoningTokens: 600 } }, 0.01],
  [{ model: 'eu.anthropic.claude-3-5-sonnet-20240620-v1:0' }, 3 + 15],
  [{ model: 'claude-3-5-haiku-latest', provider: 'openai' }, 0.8 + 4],
  [{ model: 'text-embedding-3-small', usage: { inputTokens: 1_000_000 } }, 0.02],
  [{ model: PROFILE }, 'unavailable'],
  [{ model: 'our-own-model' }, 'unavailable'],
  [{ model: 'deepseek-r1:1.5b', provider: 'openai' }, 'unavailable'],
  [{ model: 'gemini-2.0-flash' }, 0.1 + 0.4],
  [{ model: 'codestral-latest' }, 1.2],
  [{ model: 'deepseek-chat', provider: 'ollama' }, 'unavailable'],
  [{ model: 'gpt-4o', usage: { inputTokens: 10 } }, 'unavailable'],
  [{ model: 'gpt-4o', usage: { inputTokens: 10, cachedTokens: 11, outputTokens: 1 } }, 'unavailable'],
  [{ model: 'gpt-4o', usage: { inputTokens: 10, outputTokens: 100, reasoningTokens: 2000 } }, 'unavailable'],
])('%j costs %s', (call, usd) => {
  expect(costOf(call).payload.cost.api_cost_usd).toBe(usd);
});

test('prices maps an ARN to a known model', () => {
  const prices = { [PROFILE]: 'anthropic.claude-3-5-sonnet-20240620-v1:0' };
  expect(costOf({ model: PROFILE }, prices).payload.cost.api_cost_usd).toBe(18);
});

test('prices maps a name to a model whose id has a path', () => {
  const prices = { ours: 'accounts/fireworks/models/llama-v3p1-8b-instruct' };
  expect(costOf({ model: 'ours' }, prices).payload.cost.api_cost_usd).toBe(0.2 + 0.2);
});

test('prices replaces the rates of a known model', () => {
  const usage = { ...million, cachedTokens: 500_000 };
  const { payload, metadata } = costOf(
    { model: 'gpt-4o', usage },
    { 'gpt-4o': { input: 2, output: 4, cachedInput: 1 } },
  );
  expect(payload.cost.api_cost_usd).toBe(1 + 0.5 + 4);
  expect(metadata).toEqual({
    model: 'gpt-4o',
    provider: 'openai',
    cached_tokens: 500_000,
    cost_basis: 'custom',
    price_table_version: 'custom',
  });
});

test('a cost names the version of the table that is installed', () => {
  const { version } = JSON.parse(readFileSync('node_modules/@pydantic/genai-prices/package.json', 'utf8'));
  expect(costOf({ model: 'gpt-4o' }).metadata.price_table_version).toBe(`genai-prices@${version}`);
});

test('a call without usage has no cost record', () => {
  expect(costOf({ model: 'gpt-4o', usage: undefined })).toBeUndefined();
});

test.each([
  [{ m: 'no-such-model' }, /not in the price table/],
  [{ m: { input: 1 } }, /output must be/],
  [{ m: { input: -1, output: 1 } }, /input must be/],
  [{ m: { input: 1, output: 1, cached: 1 } }, /cached is not a rate/],
  [{ m: 'claude-opus-4-10' }, /not in the price table/],
  [{ m: { input: { base: 1 }, output: 1 } }, /input must be/],
  [{ m: { input: 1, output: 1, serviceTiers: { flex: { input: '1' } } } }, /serviceTiers.flex.input must be/],
])('prices %j is refused at setup', (prices, message) => {
  expect(() => new AgentEventProcessor({ orgId: 'acme', exporter: false, prices })).toThrow(message);
});

test('modelCall tells the host, the tier and the reply', () => {
  const tracing = startTracing();
  createRecorder({ framework: 'loop' }).modelCall({
    model: 'gpt-5',
    responseModel: 'gpt-5-2025-08-07',
    responseId: 'r1',
    host: 'https://user:key@api.openai.com:443/v1?key=secret',
    serviceTier: 'flex',
    usage: { inputTokens: 10_000, outputTokens: 1000, webSearches: 3 },
    finishReasons: ['length'],
    timeToFirstChunkMillis: 412.5,
  });
  const call = { response_id: 'r1', server_address: 'api.openai.com', service_tier: 'flex' };
  const [invoke, cost] = tracing.events;
  expect(invoke.metadata).toEqual({ ...call, finish_reasons: ['length'], time_to_first_chunk_ms: 412.5 });
  expect(cost.metadata).toMatchObject({ ...call, web_searches: 3, cost_basis: 'list' });
  expect(cost.payload.cost.api_cost_usd).toBe(0.04125);
  expect(tracing.problems).toEqual([]);
});

const own = { input: 2, output: 4 };
const written = { cacheWriteTokens: 500_000, cacheWrite1hTokens: 100_000 };

test.each([
  ['cache writes', { ...own, cacheWrite: 3, cacheWrite1h: 5 }, { usage: { ...million, ...written } }, 6.7],
  ['no rate for the one-hour cache', { ...own, cacheWrite: 3 }, { usage: { ...million, ...written } }, 'unavailable'],
  ['a hosted tool', { ...own, per1kCodeExecutions: 30 }, { usage: { ...million, codeExecutions: 2 } }, 6.06],
  [
    'a long prompt',
    {
      ...own,
      input: {
        base: 2,
        tiers: [
          { start: 900_000, price: 9 },
          { start: 10, price: 3 },
        ],
      },
    },
    {},
    13,
  ],
  ['any tier', own, { serviceTier: 'flex' }, 6],
  ['a tier', { ...own, serviceTiers: { flex: { input: 1 } } }, { serviceTier: 'flex' }, 5],
  ['another tier', { ...own, serviceTiers: { flex: { input: 1 } } }, { serviceTier: 'priority' }, 'unavailable'],
  ['a stated charge', own, { chargeUsd: 99 }, 6],
  ['time', { perAudioHour: 0.36 }, { usage: { audioSeconds: 1.5 } }, 0.00015],
  ['a gateway that charges list prices', 'gpt-4o', { host: 'llm.example.com' }, 12.5],
  ['a region that costs no more', 'gpt-4o', { host: 'eu.api.openai.com' }, 12.5],
  ['a deployment', 'gpt-4o', { provider: 'azure' }, 12.5],
])('prices with %s', (_, entry, call, usd) => {
  expect(costOf({ model: 'gpt-4o', ...call }, { 'gpt-4o': entry }).payload.cost.api_cost_usd).toBe(usd);
});

test('a stated charge outranks the list, and needs no counts', () => {
  const { payload, metadata } = costOf({ model: 'gpt-4o', usage: undefined, chargeUsd: 0.1 + 0.2 });
  expect([payload.cost.api_cost_usd, metadata.cost_basis]).toEqual([0.3, 'reported']);
});

test.each([
  [{ chargeUsd: '0.30' }, 'chargeUsd must be a non-negative number'],
  [{ serviceTier: { type: 'flex' } }, 'serviceTier must be a string'],
])('modelCall reports %j', (fields, message) => {
  const { problems } = startTracing();
  createRecorder({ framework: 'loop' }).modelCall({ model: 'gpt-4o', usage: million, ...fields });
  expect(problems.map((problem) => problem.message)).toEqual([expect.stringContaining(message)]);
});

test('a stored call can be priced again, and keeps nothing of its first price', async () => {
  const tracing = startTracing();
  createRecorder({ framework: 'loop' }).modelCall({ model: 'gpt-4o', host: 'llm.example.com', usage: million });
  const [{ attributes, startTime }] = await tracing.exported();
  expect(attributes['spanledger.estimate_usd']).toBe(12.5);
  new PriceBook({ 'gpt-4o': own }).record({ attributes, startTime });
  expect(attributes).toMatchObject({ 'spanledger.cost_usd': 6, 'spanledger.price_rates': '[{"input":2,"output":4}]' });
  expect(Object.keys(attributes).filter((key) => /estimate|unpriced/.test(key))).toEqual([]);
});

test.each([
  [{ model: 'gpt-5' }, 0.0225],
  [{ model: 'gpt-5', serviceTier: 'priority' }, 0.045],
  [{ model: 'gpt-5', host: 'llm.example.com' }, 0.0225],
  [{ model: 'gpt-oss-120b', host: 'api.cerebras.ai' }, 0.00425],
  [{ model: 'ours' }, 0.024],
  [{ model: 'unheard-of' }, undefined],
])('%j is estimated at %d before it is sent', (call, usd) => {
  expect(new PriceBook({ ours: own }).estimate({ ...call, inputTokens: 10_000, maxOutputTokens: 1000 })).toBe(usd);
});
