import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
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
])('%j costs %s', (call, usd) => {
  expect(costOf(call).payload.cost.api_cost_usd).toBe(usd);
});

test('prices maps an ARN to a known model', () => {
  const prices = { [PROFILE]: 'anthropic.claude-3-5-sonnet-20240620-v1:0' };
  expect(costOf({ model: PROFILE }, prices).payload.cost.api_cost_usd).toBe(18);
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
])('prices %j is refused at setup', (prices, message) => {
  expect(() => new AgentEventProcessor({ orgId: 'acme', exporter: false, prices })).toThrow(message);
});
