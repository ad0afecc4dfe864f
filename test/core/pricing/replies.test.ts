import { describe, expect, test } from 'vitest';
import { anthropicMessages } from '../../../src/core/genai/formats/anthropic.js';
import { chatCompletions } from '../../../src/core/genai/formats/chat.js';
import { bedrockConverse } from '../../../src/core/genai/formats/converse.js';
import { embeddings } from '../../../src/core/genai/formats/embeddings.js';
import { gemini } from '../../../src/core/genai/formats/gemini.js';
import { responses } from '../../../src/core/genai/formats/responses.js';
import { costOf, unpriced } from './helpers.js';

// Each figure is worked out from the seller's list price per million tokens.

const costOfReply = (format, host, model, body) =>
  costOf(
    { model, host, operation: format.operation },
    format.readReply({ model, modelVersion: model, ...body }, false),
  );

describe('Responses, gpt-5 at $1.25 and $10', () => {
  const usage = { input_tokens: 10_000, output_tokens: 1000, total_tokens: 11_000 };
  const search = { type: 'web_search_call', status: 'completed', action: { type: 'search' } };
  test.each([
    ['the default tier', { service_tier: 'default' }, 0.0225],
    ['flex', { service_tier: 'flex' }, 0.01125],
    ['priority', { service_tier: 'priority' }, 0.045],
    ['a tier without a list price', { service_tier: 'scale' }, unpriced('unknown_tier', 0.0225)],
    ['three web searches', { output: [search, search, search] }, 0.0525],
    [
      'a page opened, and a search that failed',
      {
        output: [
          { ...search, action: { type: 'open_page' } },
          { ...search, status: 'failed' },
        ],
      },
      0.0225,
    ],
    ['two file searches', { output: [{ type: 'file_search_call' }, { type: 'file_search_call' }] }, 0.0275],
    ['a code interpreter', { output: [{ type: 'code_interpreter_call' }] }, unpriced('missing_rate', 0.0225)],
    ['an image tool', { output: [{ type: 'image_generation_call' }] }, unpriced('missing_rate', 0.0225)],
    ['tools without a fee', { output: [{ type: 'function_call' }, { type: 'mcp_call' }] }, 0.0225],
  ])('%s', async (_, body, cost) => {
    expect(await costOfReply(responses, 'api.openai.com', 'gpt-5', { usage, ...body })).toEqual(cost);
  });
});

describe('Anthropic, Sonnet at $3 and $15', () => {
  const turn = (type, input_tokens, output_tokens, model = undefined) => ({ type, input_tokens, output_tokens, model });
  const usage = { input_tokens: 10_000, output_tokens: 1000 };
  const answer = turn('message', 10_000, 1000);
  const cacheWrite = { cache_creation_input_tokens: 100_000, cache_creation: { ephemeral_1h_input_tokens: 100_000 } };
  test.each([
    ['three web searches', '4-5', { server_tool_use: { web_search_requests: 3 } }, 0.075],
    ['the one-hour cache', '4-6', { input_tokens: 1000, output_tokens: 100, ...cacheWrite }, 0.6045],
    ['a compaction', '4-6', { iterations: [turn('compaction', 100_000, 2000), answer] }, 0.375],
    [
      'advice from Opus at $5 and $25',
      '4-6',
      { iterations: [turn('advisor_message', 2000, 200, 'claude-opus-4-8'), answer] },
      0.06,
    ],
    [
      'advice from an unknown model',
      '4-6',
      { iterations: [turn('advisor_message', 2000, 200, 'claude-next'), answer] },
      unpriced('unknown_model', 0.045),
    ],
    [
      'two turns that are long only together',
      '4-5',
      { input_tokens: 300_000, iterations: [turn('message', 150_000, 500), turn('message', 150_000, 500)] },
      0.915,
    ],
    ['one long turn, at $6 and $22.50', '4-5', { input_tokens: 300_000 }, 1.8225],
    [
      'a fallback after output',
      '4-6',
      { iterations: [turn('message', 2000, 200, 'claude-opus-4-8'), { ...answer, type: 'fallback_message' }] },
      0.06,
    ],
    [
      'a fallback before any output',
      '4-6',
      { iterations: [turn('message', 2000, 0, 'claude-opus-4-8'), { ...answer, type: 'fallback_message' }] },
      unpriced('maybe_not_billed', 0.055),
    ],
    ["a gateway's charge", '4-6', { cost: 0.05 }, 0.05],
    ['a batch', '4-6', { service_tier: 'batch' }, 0.0225],
    ['fast mode', '4-6', { speed: 'fast' }, unpriced('unknown_tier', 0.045)],
    ['inference kept in the US', '4-6', { inference_geo: 'us' }, unpriced('price_varies', 0.045)],
  ])('%s', async (_, version, block, cost) => {
    const body = { usage: { ...usage, ...block } };
    expect(await costOfReply(anthropicMessages, 'api.anthropic.com', `claude-sonnet-${version}`, body)).toEqual(cost);
  });

  const besideWebFetch = (type) => ({
    usage,
    content: [
      { type: 'server_tool_use', name: 'code_execution' },
      { type: 'server_tool_use', name: 'web_fetch', caller: { type } },
    ],
  });
  const refusal = (category) => ({
    stop_reason: 'refusal',
    stop_details: { category },
    usage: { ...usage, output_tokens: 0 },
  });
  test.each([
    ['a refusal that is billed', refusal('bio'), 0.03],
    ['any other refusal', refusal('cyber'), unpriced('maybe_not_billed', 0.03)],
    [
      'a container',
      { usage, content: [{ type: 'server_tool_use', name: 'bash_code_execution' }] },
      unpriced('missing_rate', 0.045),
    ],
    ['a container that fetches pages', besideWebFetch('code_execution_20260120'), 0.045],
    ['a container beside a web tool of unknown version', besideWebFetch('direct'), unpriced('missing_rate', 0.045)],
  ])('%s', async (_, body, cost) => {
    expect(await costOfReply(anthropicMessages, 'api.anthropic.com', 'claude-sonnet-4-6', body)).toEqual(cost);
  });
});

describe('Gemini', () => {
  const counts = { promptTokenCount: 1000, candidatesTokenCount: 100 };
  const of = (modality, tokenCount) => [{ modality, tokenCount }];
  const grounded = [{ groundingMetadata: { webSearchQueries: ['a', '', 'b', 'a'] } }];
  test.each([
    ['thinking', '2.5-pro', { thoughtsTokenCount: 2000, totalTokenCount: 3100 }, [], 0.02225],
    ['thinking that only the total shows', '2.5-pro', { totalTokenCount: 3100 }, [], 0.02225],
    ['audio at the text rate', '2.5-pro', { promptTokensDetails: of('AUDIO', 800) }, [], 0.00225],
    ['audio at $1', '2.5-flash', { promptTokensDetails: of('AUDIO', 800) }, [], 0.00111],
    [
      'cached audio at $0.10',
      '2.5-flash',
      { promptTokensDetails: of('AUDIO', 800), cachedContentTokenCount: 500, cacheTokensDetails: of('AUDIO', 500) },
      [],
      0.00066,
    ],
    [
      'a cache that may hold audio',
      '2.5-flash',
      { promptTokensDetails: of('AUDIO', 400), cachedContentTokenCount: 500 },
      [],
      unpriced('partial_usage', 0.000695),
    ],
    [
      'an image at $30',
      '2.5-flash-image',
      { candidatesTokenCount: 1290, candidatesTokensDetails: of('IMAGE', 1290) },
      [],
      0.039,
    ],
    ['a grounded prompt at $35 a thousand', '2.5-pro', {}, grounded, 0.03725],
    ['two queries at $14 a thousand', '3-flash-preview', {}, grounded, 0.0288],
    [
      'flex, which the table lacks',
      '2.5-pro',
      { trafficType: 'ON_DEMAND_FLEX' },
      [],
      unpriced('unknown_tier', 0.00225),
    ],
  ])('%s', async (_, version, block, candidates, cost) => {
    const body = { candidates, usageMetadata: { ...counts, ...block } };
    expect(await costOfReply(gemini, 'generativelanguage.googleapis.com', `gemini-${version}`, body)).toEqual(cost);
  });
});

describe('Chat Completions', () => {
  const usage = { prompt_tokens: 10_000, completion_tokens: 1000 };
  const audio = { prompt_tokens_details: { audio_tokens: 8000 }, completion_tokens_details: { audio_tokens: 900 } };
  test.each([
    ['audio at $32 and $64', 'api.openai.com', 'gpt-audio', audio, 0.3196],
    ['audio without rates', 'api.openai.com', 'gpt-4o-audio-preview', audio, unpriced('missing_rate', 0.035)],
    ['a model that always searches', 'api.openai.com', 'gpt-4o-search-preview', {}, unpriced('missing_rate', 0.035)],
    ['an open model on Cerebras', 'api.cerebras.ai', 'gpt-oss-120b', {}, 0.00425],
    [
      'thinking outside the output',
      'api.x.ai',
      'grok-3',
      { completion_tokens_details: { reasoning_tokens: 2000 }, total_tokens: 13_000 },
      0.075,
    ],
    [
      'a total that nothing explains',
      'api.x.ai',
      'grok-3',
      { completion_tokens_details: { reasoning_tokens: 500 }, total_tokens: 13_000 },
      unpriced('partial_usage', 0.075),
    ],
    ["OpenRouter's charge", 'openrouter.ai', 'new/model', { cost: 0.0123 }, 0.0123],
    [
      "OpenRouter's fee and the user's own key",
      'openrouter.ai',
      'new/model',
      { cost: 0.001, is_byok: true, cost_details: { upstream_inference_cost: 0.02 } },
      0.021,
    ],
    ['a free call', 'openrouter.ai', 'new/model:free', { cost: 0 }, 0],
    ["xAI's charge", 'api.x.ai', 'grok-3', { cost_in_usd_ticks: 123_000_000 }, 0.0123],
    ["Perplexity's charge", 'api.perplexity.ai', 'sonar', { cost: { total_cost: 0.016 } }, 0.016],
    ['Perplexity, whose fee varies', 'api.perplexity.ai', 'sonar', {}, unpriced('price_varies', 0.023)],
    ["Mistral's cache, at $0.15", 'api.mistral.ai', 'mistral-medium-latest', { num_cached_tokens: 8000 }, 0.0117],
    [
      "Mistral's cache without a rate",
      'api.mistral.ai',
      'mistral-large-latest',
      { num_cached_tokens: 8000 },
      unpriced('missing_rate', 0.026),
    ],
  ])('%s', async (_, host, model, block, cost) => {
    expect(await costOfReply(chatCompletions, host, model, { usage: { ...usage, ...block } })).toEqual(cost);
  });
});

test('a realtime turn, with cached audio', async () => {
  const usage = {
    input_tokens: 2000,
    output_tokens: 1000,
    total_tokens: 3000,
    input_token_details: { audio_tokens: 1500, cached_tokens: 600, cached_tokens_details: { audio_tokens: 500 } },
    output_token_details: { audio_tokens: 800 },
  };
  // 400 × 4 + 100 × 0.4 + 1,000 × 32 + 500 × 0.4 + 200 × 16 + 800 × 64
  expect(await costOfReply(responses, 'api.openai.com', 'gpt-realtime', { usage })).toBe(0.08824);
});

test('a transcription, at $0.36 an hour', async () => {
  const usage = { type: 'duration', seconds: 90 };
  expect(await costOfReply(responses, 'api.openai.com', 'whisper-1', { usage })).toBe(0.009);
});

test.each([
  ['api.openai.com', 'text-embedding-3-small', { usage: { prompt_tokens: 50_000, total_tokens: 50_000 } }],
  ['api.voyageai.com', 'voyage-3.5-lite', { usage: { total_tokens: 50_000 } }],
  ['bedrock-runtime.us-east-1.amazonaws.com', 'amazon.titan-embed-text-v2:0', { inputTextTokenCount: 50_000 }],
])('embeddings from %s, at $0.02', async (host, model, body) => {
  expect(await costOfReply(embeddings, host, model, body)).toBe(0.001);
});

test.each([
  [
    'cache writes of both lifetimes',
    {
      cacheDetails: [
        { ttl: '1h', inputTokens: 6000 },
        { ttl: '5m', inputTokens: 4000 },
      ],
    },
    {},
    0.0555,
  ],
  ['low latency', {}, { performanceConfig: { latency: 'optimized' } }, unpriced('unknown_tier', 0.042)],
])('Converse with %s', async (_, block, body, cost) => {
  const usage = { inputTokens: 1000, outputTokens: 100, cacheWriteInputTokens: 10_000, totalTokens: 11_100, ...block };
  const host = 'bedrock-runtime.us-east-1.amazonaws.com';
  expect(await costOfReply(bedrockConverse, host, 'global.anthropic.claude-sonnet-4-6', { usage, ...body })).toEqual(
    cost,
  );
});
