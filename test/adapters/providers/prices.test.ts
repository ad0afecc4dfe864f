import { AzureOpenAI } from 'openai';
import { describe, expect, test } from 'vitest';
import { httpReply, wholeReply } from '../../support/replies.js';
import { startTracing } from '../../support/tracing.js';
import { expectRightCosts, usageRows } from '../../support/usages.js';
import { anthropic, calls, chatRow, claudeRow, dollars, drain, MESSAGES, openAi, traced } from './helpers.js';

/** Sends a row's request with its API's own client, or for Gemini and Converse with plain `fetch`. */
async function send(row, stream) {
  const respond = () => httpReply(row, { stream });
  const [origin, model] = [`https://${row.host}`, row.request_model];
  if (row.api === 'gemini' || row.api === 'converse') {
    const path =
      row.api === 'gemini'
        ? `/v1beta/models/${model}:${stream ? 'streamGenerateContent?alt=sse' : 'generateContent'}`
        : `/model/${encodeURIComponent(model)}/converse${stream ? '-stream' : ''}`;
    return drain((await traced(respond)(origin + path, { method: 'POST', body: '{}' })).body);
  }
  const client = (row.api === 'anthropic' ? anthropic : openAi)(respond, { baseURL: `${origin}/v1`, timeout: 1000 });
  const resource = { anthropic: client.messages, chat: client.chat?.completions, responses: client.responses }[row.api];
  const reply = await resource.create({ model, messages: MESSAGES, max_tokens: 10, stream });
  if (stream) await drain(reply);
}

test.skipIf(usageRows.length === 0).each([false, true])(
  'real usage blocks are priced right (streamed: %s)',
  async (stream) => {
    const tracing = startTracing();
    const results = [];
    for (const row of usageRows) {
      tracing.events.length = 0;
      await send(row, stream);
      await tracing.processor.flush();
      expect(calls(tracing), JSON.stringify(row)).toHaveLength(1);
      results.push([row, tracing.ofType('cost.record')[0]?.payload.cost.api_cost_usd]);
    }
    console.info(expectRightCosts(results, 0.98));
    expect(tracing.problems).toEqual([]);
  },
);

describe('Chat Completions', () => {
  const OPENAI = 'https://api.openai.com/v1';
  test.each([
    ['the default tier', OPENAI, chatRow(), 0.0225],
    ['flex', OPENAI, { ...chatRow(), service_tier: 'flex' }, 0.01125],
    ['priority', OPENAI, { ...chatRow(), service_tier: 'priority' }, 0.045],
    ['Cerebras', 'https://api.cerebras.ai/v1', chatRow('gpt-oss-120b'), 0.00425],
    ['Ollama', 'http://localhost:11434/v1', chatRow('mistral-nemo'), 'unavailable'],
    ['OpenRouter', 'https://openrouter.ai/api/v1', chatRow('acme/new', 10, 1, { cost: 0.0123 }), 0.0123],
    [
      'a local server under another name',
      'http://127.0.0.1:8000/v1',
      { ...chatRow('gpt-4o'), response_model: 'Qwen3-8B' },
      'unavailable',
    ],
    ['an unknown gateway', 'https://llm.example.com/openai', chatRow(), 'unavailable'],
  ])('%s', async (_, baseURL, row, usd) => {
    const tracing = startTracing();
    await openAi(() => httpReply(row), { baseURL }).chat.completions.create({
      model: row.request_model,
      messages: MESSAGES,
    });
    expect(dollars(tracing)).toEqual([usd]);
    expect(tracing.problems).toEqual([]);
  });

  test('`provider` names the seller behind a gateway', async () => {
    const tracing = startTracing();
    const fetch = traced(() => httpReply(chatRow()), { provider: 'openai' });
    await openAi(null, { baseURL: 'https://llm.example.com', fetch }).chat.completions.create({
      model: 'gpt-5',
      messages: MESSAGES,
    });
    expect(dollars(tracing)).toEqual([0.0225]);
  });

  test("Azure's deployment is priced by the model that served it", async () => {
    const tracing = startTracing();
    const fetch = traced(() => httpReply({ ...chatRow(), response_model: 'gpt-5-2025-08-07' }));
    const client = new AzureOpenAI({
      apiKey: 'dummy',
      apiVersion: 'v',
      endpoint: 'https://acme.openai.azure.com',
      fetch,
    });
    await client.chat.completions.create({ model: 'support-bot', messages: MESSAGES });
    expect(dollars(tracing)).toEqual([0.0225]);
  });
});

test.each([
  ['three web searches', Array(3).fill({ type: 'web_search_call', status: 'completed' }), 0.0525],
  ['a code interpreter', [{ type: 'code_interpreter_call', status: 'completed' }], 'unavailable'],
])('Responses with %s', async (_, output, usd) => {
  const tracing = startTracing();
  const reply = wholeReply({
    api: 'responses',
    request_model: 'gpt-5',
    usage: { input_tokens: 10_000, output_tokens: 1000 },
  });
  await openAi(() => Response.json({ ...reply, output })).responses.create({ model: 'gpt-5', input: 'Hi' });
  expect(dollars(tracing)).toEqual([usd]);
  if (usd === 'unavailable') expect(JSON.stringify(tracing.ofType('cost.record'))).toContain('"estimate_usd":0.0225');
});

test("Anthropic's web searches, in one call beside the SDK's own span", async () => {
  const tracing = startTracing();
  const row = claudeRow({ input_tokens: 10_000, output_tokens: 1000, server_tool_use: { web_search_requests: 3 } });
  await anthropic(() => httpReply(row)).messages.create({
    model: row.request_model,
    max_tokens: 10,
    messages: MESSAGES,
  });
  await tracing.processor.flush();
  expect([calls(tracing).length, dollars(tracing)]).toEqual([1, [0.075]]);
});

test('embeddings', async () => {
  const tracing = startTracing();
  const model = 'text-embedding-3-small';
  const reply = { model, data: [], usage: { prompt_tokens: 1_000_000, total_tokens: 1_000_000 } };
  await openAi(() => Response.json(reply)).embeddings.create({ model, input: 'Hi' });
  expect(dollars(tracing)).toEqual([0.02]);
});
