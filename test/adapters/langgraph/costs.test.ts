import { AzureChatOpenAI } from '@langchain/openai';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { instrumentLangGraph, LangGraphHandler } from '../../../src/adapters/langgraph/index.js';
import { streamEvents } from '../../support/replies.js';
import { startTracing } from '../../support/tracing.js';
import { SELLER_FAULTS } from '../seller-faults.js';
import { callClient } from './clients.js';
import { ask, line, says, statusesOf } from './graphs.js';

afterEach(() => vi.unstubAllGlobals());

const costsOf = (tracing) => tracing.ofType('cost.record').map(({ payload }) => payload.cost.api_cost_usd);
const callOf = async (tracing) => (await tracing.exported()).find(({ name }) => name.startsWith('chat')).attributes;
const gemini = {
  api: 'gemini',
  host: 'generativelanguage.googleapis.com',
  request_model: 'gemini-2.5-pro',
  usage: { promptTokenCount: 1000, candidatesTokenCount: 100, thoughtsTokenCount: 2000, totalTokenCount: 3100 },
};

describe.each(['whole', 'chunks'])('%s', (route) => {
  test.each([...SELLER_FAULTS, ["Gemini's thinking is billed", gemini, 0.02225]])('%s', async (_name, row, usd) => {
    const tracing = startTracing();
    await callClient(row, route);
    expect(costsOf(tracing)).toEqual([usd]);
    const call = await callOf(tracing);
    expect(call['server.address']).toBe(row.host.split(':')[0]);
    expect(call['gen_ai.response.finish_reasons']).toEqual([
      { chat: 'stop', responses: 'completed', gemini: 'STOP' }[row.api],
    ]);
    expect('gen_ai.response.time_to_first_chunk' in call).toBe(route === 'chunks');
  });

  test('audio that the client does not count makes the cost an estimate', async () => {
    const tracing = startTracing();
    const input = [{ role: 'user', content: [{ type: 'media', mimeType: 'audio/wav', data: 'AAAA' }] }];
    await callClient(gemini, route, { input });
    expect(costsOf(tracing)).toEqual(['unavailable']);
    expect((await callOf(tracing))['spanledger.estimate_usd']).toBe(0.02225);
  });

  test.each([
    ['in-house-9', 'unavailable'],
    ['gpt-4o-2024-08-06', 0.035],
  ])('an Azure deployment that serves %s is priced as that', async (response_model, usd) => {
    const tracing = startTracing();
    const client = (fetch) =>
      new AzureChatOpenAI({
        azureOpenAIApiKey: 'test',
        azureOpenAIApiVersion: '2024-10-21',
        azureOpenAIApiInstanceName: 'acme',
        azureOpenAIApiDeploymentName: 'prod',
        configuration: { fetch },
      });
    await callClient({ ...SELLER_FAULTS[0][1], response_model }, route, { client });
    expect(costsOf(tracing)).toEqual([usd]);
    expect((await callOf(tracing))['server.address']).toBe('acme.openai.azure.com');
    expect(JSON.stringify(tracing.events)).not.toContain('gpt-3.5');
  });
});

test("what a seller repeats in a stream's chunks is not added up", async () => {
  const tracing = startTracing();
  const [, row, usd] = SELLER_FAULTS[3];
  const [first, , last] = streamEvents(row);
  const text = [first, last, last].map((chunk) => `data: ${JSON.stringify({ ...chunk, usage: row.usage })}\n\n`);
  await callClient(row, 'chunks', { reply: () => new Response(text.join('')) });
  expect(costsOf(tracing)).toEqual([usd]);
  expect(await callOf(tracing)).toMatchObject({
    'gen_ai.response.model': row.request_model,
    'gen_ai.usage.input_tokens': 10_000,
  });
});

test("a model's stream that a node leaves early is cancelled", async () => {
  const tracing = startTracing();
  const peek = async () => {
    for await (const _ of await says('One two three four five six.').stream('Hi')) break;
    return {};
  };
  await instrumentLangGraph(line({ peek })).invoke(ask());
  const calls = Object.entries(statusesOf(await tracing.exported())).filter(([name]) => name.startsWith('chat'));
  expect(calls.map(([, status]) => status)).toEqual(['cancelled']);
});

test("reading a handler's flags traces nothing", async () => {
  const tracing = startTracing();
  const handler = new LangGraphHandler();
  expect([handler.ignoreChain, handler.awaitHandlers]).toEqual([false, true]);
  await line({ a: () => ({}) }, { name: 'traced' }).invoke(ask(), { callbacks: [handler] });
  await line({ a: () => ({}) }, { name: 'other' }).invoke(ask());
  expect(tracing.ofType('agent.input').map(({ agent_name }) => agent_name)).toEqual(['traced']);
});
