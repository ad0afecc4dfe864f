import { OpenAIInstrumentation } from '@arizeai/openinference-instrumentation-openai';
import { Agent, OpenAIChatCompletionsModel, run } from '@openai/agents';
import * as openai from 'openai';
import { expect, test, vi } from 'vitest';
import { instrumentOpenAIAgents } from '../../../../src/adapters/openai-agents/index.js';
import { withOrg } from '../../../../src/index.js';
import { startTracing, textOf } from '../../../support/tracing.js';
import { costsOf, MARKER } from './helpers.js';

const instrumentation = new OpenAIInstrumentation();
instrumentation.manuallyInstrument(openai.OpenAI);
instrumentOpenAIAgents();

const model = 'gpt-5';
const messages = [{ role: 'user', content: MARKER }];
const usage = { prompt_tokens: 10_000, completion_tokens: 1000, prompt_tokens_details: { cached_tokens: 8000 } };
// $1.25 for input, $0.125 for cached input and $10 for output, per million tokens.
const USD = 0.0135;
const toolCall = { id: 'c1', type: 'function', function: { name: 'lookup', arguments: '{"id":7}' } };

function start(options, fields = {}) {
  const tracing = startTracing(options);
  instrumentation.setTracerProvider(tracing.provider);
  const fetch = async (_, { body }) => {
    const message = { role: 'assistant', content: MARKER, ...fields.message };
    const choices = [{ index: 0, finish_reason: 'stop', message, delta: message }];
    const reply = {
      id: crypto.randomUUID(),
      object: 'chat.completion',
      model: 'gpt-5-2025-08-07',
      usage,
      choices,
      ...fields,
    };
    return JSON.parse(body).stream
      ? new Response(`data: ${JSON.stringify(reply)}\n\ndata: [DONE]\n\n`)
      : Response.json(reply);
  };
  return [tracing, new openai.OpenAI({ apiKey: 'scripted', fetch })];
}

async function drain(stream) {
  for await (const _ of await stream);
}

test.each([false, true])('a call is priced, with a tenant and no content (streamed: %s)', async (stream) => {
  const [tracing, client] = start({ multiTenant: true });
  const reply = withOrg('initech', () => client.chat.completions.create({ model, messages, stream }));
  await (stream ? drain(reply) : reply);
  await vi.waitFor(() =>
    expect(tracing.events).toMatchObject([
      { org_id: 'initech', payload: { model: { provider: 'openai', name: model }, total_tokens: 11_000 } },
      { org_id: 'initech', payload: { cost: { api_cost_usd: USD } } },
    ]),
  );
  expect(textOf(await tracing.exported())).not.toContain(MARKER);
  expect(tracing.problems).toEqual([]);
});

test("the tier comes from the span's copy of the reply", async () => {
  const [tracing, client] = start({}, { service_tier: 'flex' });
  await client.chat.completions.create({ model, messages });
  expect(costsOf(tracing)).toMatchObject([{ api_cost_usd: USD / 2 }]);
});

test('flattened messages become messages', async () => {
  const [tracing, client] = start({ captureContent: true }, { message: { content: null, tool_calls: [toolCall] } });
  const history = [
    { role: 'user', content: [{ type: 'text', text: 'Order 7?' }] },
    { role: 'assistant', tool_calls: [toolCall] },
    { role: 'tool', tool_call_id: 'c1', content: 'late' },
  ];
  await client.chat.completions.create({ model, messages: history });
  const call = { type: 'tool_call', id: 'c1', name: 'lookup' };
  expect(tracing.ofType('model.invoke')[0].payload).toMatchObject({
    input_messages: [
      { role: 'user', parts: [{ type: 'text', content: 'Order 7?' }] },
      { role: 'assistant', parts: [call] },
      { role: 'tool', parts: [{ type: 'tool_call_response', id: 'c1', response: 'late' }] },
    ],
    output_message: { role: 'assistant', parts: [call] },
  });
});

test.each([false, true])('under an adapter, each call counts once (streamed: %s)', async (stream) => {
  const [tracing, client] = start();
  const agent = new Agent({ name: 'desk', model: new OpenAIChatCompletionsModel(client, model) });
  await Promise.all([1, 2, 3].map(() => (stream ? drain(run(agent, 'Hi', { stream })) : run(agent, 'Hi'))));
  await vi.waitFor(() => expect(tracing.originals().filter(({ name }) => name.startsWith('OpenAI'))).toHaveLength(3));
  await tracing.processor.flush();
  expect(tracing.ofType('model.invoke')).toHaveLength(3);
  expect(costsOf(tracing).map((cost) => cost.api_cost_usd)).toEqual([USD, USD, USD]);
});

test('whatever the limit on attributes cuts, a call has its right price or is reported', async () => {
  const [tracing, client] = start();
  const outcomes = new Set();
  for (let turns = 50; turns <= 64; turns++) {
    const reported = tracing.processor.stats().problems.usage_cut ?? 0;
    tracing.events.length = 0;
    await client.chat.completions.create({ model, messages: Array(turns).fill(messages[0]) });
    const usd = costsOf(tracing)[0]?.api_cost_usd ?? 'unavailable';
    expect(tracing.ofType('model.invoke')).toHaveLength(1);
    expect([usd, (tracing.processor.stats().problems.usage_cut ?? 0) - reported]).toBeOneOf([
      [USD, 0],
      ['unavailable', 1],
    ]);
    outcomes.add(usd);
  }
  expect(outcomes.size).toBe(2);
});
