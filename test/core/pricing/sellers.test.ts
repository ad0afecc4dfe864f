import { expect, test } from 'vitest';
import { providerOfHost } from '../../../src/core/pricing/sellers.js';
import { costOf, USAGE, unpriced } from './helpers.js';

const GPT_4O = 0.035;
const SONNET = 0.045;
const AZURE = 'shop.openai.azure.com';
const bedrock = (region) => `bedrock-runtime.${region}.amazonaws.com`;
const anyEstimate = (reason) => unpriced(reason, expect.any(Number));

test.each([
  // What the client is called says little about who sells.
  [{ model: 'gpt-oss-120b', provider: 'openai', host: 'api.cerebras.ai' }, undefined, 0.00425],
  [{ model: 'gpt-oss-120b', provider: 'openai' }, undefined, { reason: 'unknown_seller', estimate: expect.anything() }],
  [{ model: 'mistral-nemo', provider: 'openai' }, undefined, anyEstimate('unknown_seller')],
  [{ model: 'mistral-nemo', provider: 'openai', host: 'localhost' }, 'mistral-nemo', anyEstimate('unknown_seller')],
  [{ model: 'mistral-nemo', provider: 'ollama' }, undefined, anyEstimate('unknown_seller')],
  [{ model: 'gpt-4o', provider: 'openai' }, 'Qwen3-8B', unpriced('unknown_seller')],
  [{ model: 'gpt-4o', provider: 'openai', host: '127.0.0.1' }, 'Qwen3-8B', unpriced('unknown_seller')],
  [{ model: 'gpt-4o', provider: 'openai', host: '127.0.0.1' }, 'gpt-4o', unpriced('unknown_seller', GPT_4O)],

  // Gateways.
  [{ model: 'gpt-4o', host: '127.0.0.1' }, 'gpt-4o-2024-08-06', GPT_4O],
  [{ model: 'gpt-4o', host: 'llm.example.com' }, 'gpt-4o-2024-08-06', unpriced('unknown_seller', GPT_4O)],
  [{ model: 'gpt-4o', host: 'llm.example.com', seller: 'openai' }, undefined, GPT_4O],
  [{ model: 'gpt-4o', host: 'api.openai.com.example.com' }, undefined, unpriced('unknown_seller', GPT_4O)],
  [{ model: 'gpt-4o', provider: 'openai-compatible' }, undefined, unpriced('unknown_seller', GPT_4O)],
  [{ model: 'openai/gpt-4o', provider: 'gateway' }, undefined, GPT_4O],
  [{ model: 'deepseek/deepseek-chat', host: 'openrouter.ai' }, undefined, anyEstimate('price_varies')],

  // Azure is asked for a deployment.
  [{ model: 'prod', host: AZURE }, 'gpt-4o-2024-11-20', GPT_4O],
  [{ model: 'gpt-3.5-turbo', host: AZURE }, 'gpt-9', unpriced('unknown_model')],
  [{ model: 'gpt-4o', provider: 'azure.ai.openai' }, undefined, unpriced('unknown_model', GPT_4O)],

  // Regions.
  [{ model: 'gpt-4o', host: 'eu.api.openai.com' }, undefined, unpriced('price_varies', GPT_4O)],
  [{ model: 'claude-sonnet-4-6', host: 'aiplatform.googleapis.com' }, undefined, SONNET],
  [
    { model: 'claude-sonnet-4-6', host: 'us-east5-aiplatform.googleapis.com' },
    undefined,
    unpriced('price_varies', SONNET),
  ],
  [{ model: 'global.anthropic.claude-sonnet-4-6', host: bedrock('eu-west-1') }, 'claude-sonnet-4-6', SONNET],
  [{ model: 'eu.anthropic.claude-sonnet-4-6', host: bedrock('eu-west-1') }, 'claude-sonnet-4-6', 0.0495],
  [{ model: 'eu.amazon.nova-pro-v1:0', host: bedrock('eu-west-1') }, undefined, anyEstimate('price_varies')],
  [{ model: 'us.amazon.nova-pro-v1:0', host: bedrock('us-west-2') }, undefined, 0.0112],

  // Ids that only look like known ones, and known ones in other forms.
  [{ model: 'claude-opus-4-10' }, undefined, anyEstimate('unknown_model')],
  [{ model: 'gemini-1.5-flash-8b' }, undefined, anyEstimate('unknown_model')],
  [{ model: 'us.amazon.nova-pro-v2:0' }, undefined, anyEstimate('unknown_model')],
  [{ model: 'claude-sonnet-4-5@20250929', provider: 'gcp.vertex_ai' }, undefined, SONNET],
  [{ model: 'models/gemini-2.5-pro' }, undefined, 0.0225],
  [{ model: 'ft:gpt-4o-2024-08-06:acme::b7x' }, undefined, 0.0525],
  [{ model: 'gpt-4o' }, 'gpt-4o-2027-01-01', GPT_4O],
])('%j, served as %s, costs %j', async (request, model, cost) => {
  expect(await costOf(request, { model, usage: USAGE })).toEqual(cost);
});

test.each([
  ['api.mistral.ai', '/v1/chat/completions', 'mistral_ai'],
  ['API.X.AI', '/v1/responses', 'x_ai'],
  ['router.huggingface.co', '/together/v1/chat/completions', 'huggingface_together'],
  ['router.huggingface.co', '/v1/chat/completions', undefined],
  ['api.moonshot.cn', '/v1/chat/completions', undefined],
  ['vpce-1.bedrock-runtime.us-east-1.vpce.amazonaws.com', '/', 'aws.bedrock'],
])('%s%s is sold by %s', (host, path, provider) => {
  expect(providerOfHost(host, path)).toBe(provider);
});

test('a tier that was asked for counts only once the reply confirms it', async () => {
  const request = { model: 'gpt-5', settings: { service_tier: 'priority' } };
  expect(await costOf(request, { usage: USAGE })).toEqual(unpriced('unknown_tier', 0.045));
});

test('a call that was moved to another tier costs what that one does', async () => {
  const request = { model: 'gpt-5', settings: { service_tier: 'priority' } };
  expect(await costOf(request, { usage: USAGE, serviceTier: 'default' })).toBe(0.0225);
});

test.each([
  ['summed', 'gemini-2.5-pro', 300_000, unpriced('summed_usage', 0.475)],
  ['summed', 'gemini-2.5-pro', 100_000, 0.225],
  ['summed', 'gpt-4o', 300_000, 0.85],
  ['no_cache_counts', 'gpt-4o', 2000, unpriced('partial_usage', 0.105)],
  ['no_cache_counts', 'gpt-4o', 1000, 0.1025],
  ['partial', 'gpt-4o', 1000, unpriced('partial_usage', 0.1025)],
])('%s usage of %s with %i tokens in costs %j', async (usageGap, model, inputTokens, cost) => {
  expect(await costOf({ model }, { usage: { inputTokens, outputTokens: 10_000 }, usageGap })).toEqual(cost);
});
