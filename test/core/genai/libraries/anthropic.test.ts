import Anthropic from '@anthropic-ai/sdk';
import { ChatAnthropic } from '@langchain/anthropic';
import { END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { expect, test } from 'vitest';
import { LangGraphHandler } from '../../../../src/adapters/langgraph/index.js';
import { createRecorder } from '../../../../src/index.js';
import { startTracing } from '../../../support/tracing.js';
import { costsOf, inputTokensOn } from './helpers.js';

// $3 for input, $6 for a one-hour cache write and $15 for output, per million tokens.
const model = 'claude-sonnet-4-6';
const request = { model, max_tokens: 100, messages: [{ role: 'user', content: 'Hi' }] };
const SHORT = { input_tokens: 1000, output_tokens: 100 };
const ONE_HOUR = {
  ...SHORT,
  cache_creation_input_tokens: 100_000,
  cache_creation: { ephemeral_5m_input_tokens: 0, ephemeral_1h_input_tokens: 100_000 },
};

const message = (fields) => ({
  id: `msg_${crypto.randomUUID()}`,
  type: 'message',
  role: 'assistant',
  model,
  content: [{ type: 'text', text: 'Hello' }],
  stop_reason: 'end_turn',
  usage: SHORT,
  ...fields,
});
const answers = (fields) => async () => Response.json(message(fields));

async function breaks() {
  const usage = { input_tokens: 150_000, output_tokens: 1 };
  const events = [
    { type: 'message_start', message: message({ content: [], stop_reason: null, usage }) },
    { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
  ];
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('');
  return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
}

const settings = { apiKey: 'scripted', maxRetries: 0 };
const clientOn = (fetch) => new Anthropic({ ...settings, fetch });

test("a one-hour cache write on the SDK's own span has its own rate", async () => {
  const tracing = startTracing();
  await clientOn(answers({ usage: ONE_HOUR })).messages.create(request);
  expect(costsOf(tracing)).toMatchObject([{ prompt_tokens: 101_000, api_cost_usd: 0.6045 }]);
});

test('a compaction is added to the estimate, since its cached part is not told', async () => {
  const tracing = startTracing();
  const iterations = [
    { type: 'compaction', input_tokens: 50_000, output_tokens: 1000 },
    { type: 'message', ...SHORT },
  ];
  await clientOn(answers({ usage: { ...SHORT, iterations } })).beta.messages.create(request);
  expect(costsOf(tracing)).toMatchObject([{ api_cost_usd: 'unavailable' }]);
  expect(tracing.ofType('cost.record')[0].metadata.estimate_usd).toBe((51_000 * 3 + 1100 * 15) / 1e6);
});

test.each([
  ['at once', () => ({})],
  ['with a latency', (start) => ({ latencyMillis: performance.now() - start })],
])('modelCall beside the SDK, %s and with no responseId, adds no call', async (_, timing) => {
  const tracing = startTracing();
  const recorder = createRecorder({ framework: 'loop' });
  const turn = async () => {
    const start = performance.now();
    const { usage } = await clientOn(answers({ usage: ONE_HOUR })).messages.create(request);
    recorder.modelCall({ model, usage: { inputTokens: usage.input_tokens, outputTokens: 100 }, ...timing(start) });
  };
  await turn();
  await recorder.agent({ name: 'desk' }, () => Promise.all([turn(), turn()]));
  expect(tracing.ofType('model.invoke')).toHaveLength(3);
  expect(costsOf(tracing).map((cost) => cost.api_cost_usd)).toEqual([0.6045, 0.6045, 0.6045]);
});

test('modelCall for a request that failed adds no call', async () => {
  const tracing = startTracing();
  const client = clientOn(async () => Response.json({}, { status: 500 }));
  await client.messages
    .create(request)
    .catch((error) => createRecorder({ framework: 'loop' }).modelCall({ model, error }));
  await tracing.processor.flush();
  expect(tracing.events.map((event) => event.event_type)).toEqual(['model.invoke']);
});

const PLACES = {
  alone: (chat, config) => chat.invoke('Hi', config),
  'in a graph': (chat, config) =>
    new StateGraph(MessagesAnnotation)
      .addNode('ask', async ({ messages }) => ({ messages: [await chat.invoke(messages)] }))
      .addEdge(START, 'ask')
      .addEdge('ask', END)
      .compile()
      .invoke({ messages: ['Hi'] }, config),
};
const CASES = [
  ['an answer', answers({ usage: ONE_HOUR }), 101_000, 0.6045],
  ['a refusal', answers({ stop_reason: 'refusal' }), 1000, 0.0045],
  [
    'an empty refusal',
    answers({ stop_reason: 'refusal', content: [], usage: { ...SHORT, output_tokens: 0 } }),
    1000,
    'unavailable',
  ],
  ['a broken stream', breaks, 150_000, 'unavailable'],
  ['a rejected request', async () => Response.json({}, { status: 400 }), 0, undefined],
];

test.each(Object.keys(PLACES).flatMap((place) => CASES.map((row) => [place, ...row])))(
  'ChatAnthropic %s: %s is one call, with the tokens seen',
  async (place, _, fetch, tokens, usd) => {
    const tracing = startTracing();
    const chat = new ChatAnthropic({ ...settings, model, streaming: fetch === breaks, clientOptions: { fetch } });
    const call = () => PLACES[place](chat, { callbacks: [new LangGraphHandler()] }).catch(() => {});
    await Promise.all([call(), call(), call()]);
    const spans = await tracing.exported();
    expect(tracing.originals().filter(({ name }) => name === 'anthropic.messages.create')).toHaveLength(3);
    expect(tracing.ofType('model.invoke').map(({ payload }) => payload.model.parameters.framework)).toEqual(
      Array(3).fill('langgraph'),
    );
    expect(costsOf(tracing).map((cost) => [cost.prompt_tokens, cost.api_cost_usd])).toEqual(
      Array(tokens ? 3 : 0).fill([tokens, usd]),
    );
    expect(inputTokensOn(spans)).toBe(3 * tokens);
  },
);

const SEARCHED = {
  content: [{ type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'news' } }],
  usage: { ...SHORT, server_tool_use: { web_search_requests: 1 } },
};

test.each([
  ['a search among its messages', SEARCHED, { traces: { contentMode: 'content' } }, undefined],
  ['a turn that a hosted tool paused', { ...SEARCHED, stop_reason: 'pause_turn' }, undefined, undefined],
  ['fast mode', { usage: { ...SHORT, speed: 'fast' } }, undefined, ['fast-mode-2026-02-01']],
])("the SDK's own span gives only an estimate if it shows %s", async (_, reply, openTelemetry, betas) => {
  const tracing = startTracing();
  await new Anthropic({ ...settings, openTelemetry, fetch: answers(reply) }).beta.messages.create({
    ...request,
    betas,
  });
  expect(costsOf(tracing)).toMatchObject([{ api_cost_usd: 'unavailable' }]);
  expect(tracing.ofType('cost.record')[0].metadata.estimate_usd).toBe(0.0045);
});
