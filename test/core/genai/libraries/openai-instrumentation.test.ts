import { createRequire } from 'node:module';
import { ChatOpenAI } from '@langchain/openai';
import { Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, run } from '@openai/agents';
import { metrics } from '@opentelemetry/api';
import { OpenAIInstrumentation } from '@opentelemetry/instrumentation-openai';
import { expect, test } from 'vitest';
import { LangGraphHandler } from '../../../../src/adapters/langgraph/index.js';
import { instrumentOpenAIAgents } from '../../../../src/adapters/openai-agents/index.js';
import { withOrg } from '../../../../src/index.js';
import { startTracing, textOf } from '../../../support/tracing.js';
import { CHAT_USD, costsOf, inputTokensOn, MARKER } from './helpers.js';

// The instrumentation patches the client as it is required.
const instrumentation = new OpenAIInstrumentation({ captureMessageContent: true });
const { OpenAI } = createRequire(import.meta.url)('openai');
instrumentation.setMeterProvider(metrics.getMeterProvider());
instrumentOpenAIAgents();

const model = 'gpt-4o';
const messages = [{ role: 'user', content: MARKER }];

async function reply(url, { body }) {
  const id = crypto.randomUUID();
  if (String(url).endsWith('/responses')) {
    const output = [
      {
        type: 'message',
        id: 'm',
        role: 'assistant',
        status: 'completed',
        content: [{ type: 'output_text', text: MARKER, annotations: [] }],
      },
    ];
    return Response.json({
      id,
      model,
      object: 'response',
      output,
      usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 },
    });
  }
  const message = { role: 'assistant', content: MARKER };
  const long = { prompt_tokens: 5000, total_tokens: 5010, prompt_tokens_details: { cached_tokens: 4000 } };
  const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110, ...(JSON.parse(body).user && long) };
  const completion = { id, model, usage, choices: [{ index: 0, finish_reason: 'stop', message, delta: message }] };
  return JSON.parse(body).stream
    ? new Response(`data: ${JSON.stringify(completion)}\n\ndata: [DONE]\n\n`)
    : Response.json(completion);
}

function start(options, providerOptions) {
  const tracing = startTracing({ multiTenant: true, ...options }, providerOptions);
  instrumentation.setTracerProvider(tracing.provider);
  return [tracing, new OpenAI({ apiKey: 'scripted', baseURL: 'https://api.openai.com/v1', fetch: reply })];
}

async function drain(stream) {
  for await (const _ of await stream);
}

test.each([
  ['a completion', (client) => client.chat.completions.create({ model, messages })],
  ['a streamed completion', (client) => drain(client.chat.completions.create({ model, messages, stream: true }))],
  ['a response', (client) => client.responses.create({ model, input: MARKER, instructions: MARKER })],
])('%s has a tenant and a cost, and no content', async (_, call) => {
  const [tracing, client] = start();
  await withOrg('initech', () => call(client));
  expect(tracing.events).toMatchObject([
    { org_id: 'initech', payload: { model: { provider: 'openai', name: model }, total_tokens: 110 } },
    { org_id: 'initech', payload: { cost: { api_cost_usd: CHAT_USD } } },
  ]);
  expect(textOf(await tracing.exported())).not.toContain(MARKER);
});

test('a prompt that is long enough to be cached has only an estimate', async () => {
  const [tracing, client] = start();
  await withOrg('a', () => client.chat.completions.create({ model, messages, user: 'long' }));
  expect(tracing.ofType('cost.record')).toMatchObject([
    { payload: { cost: { api_cost_usd: 'unavailable' } }, metadata: { estimate_usd: (5000 * 2.5 + 10 * 10) / 1e6 } },
  ]);
});

test("under an adapter, that prompt is priced with the adapter's cached tokens", async () => {
  const [tracing, client] = start();
  const agent = agentOn(OpenAIChatCompletionsModel, client).clone({
    modelSettings: { providerData: { user: 'long' } },
  });
  await withOrg('a', () => run(agent, 'Hi'));
  expect(costsOf(tracing)).toMatchObject([{ api_cost_usd: (1000 * 2.5 + 4000 * 1.25 + 10 * 10) / 1e6 }]);
});

function langChainOn(client) {
  const chat = new ChatOpenAI({ model, apiKey: 'scripted', configuration: { baseURL: client.baseURL, fetch: reply } });
  chat.completions.client = client;
  return chat;
}

const agentOn = (Model, client) => new Agent({ name: 'desk', model: new Model(client, model) });
const LAYERED = [
  ['openai_agents', 'completions', (client) => run(agentOn(OpenAIChatCompletionsModel, client), 'Hi')],
  [
    'openai_agents',
    'streamed',
    (client) => drain(run(agentOn(OpenAIChatCompletionsModel, client), 'Hi', { stream: true })),
  ],
  ['openai_agents', 'responses', (client) => run(agentOn(OpenAIResponsesModel, client), 'Hi')],
  ['langgraph', 'invoke', (client) => langChainOn(client).invoke('Hi', { callbacks: [new LangGraphHandler()] })],
  ['langgraph', 'stream', (client) => drain(langChainOn(client).stream('Hi', { callbacks: [new LangGraphHandler()] }))],
];

test.each(
  LAYERED.flatMap((row) => [
    [...row, undefined],
    [...row, null],
  ]),
)('under %s (%s), each call counts once, as the adapter tells it (%#)', async (framework, _, call, contextManager) => {
  const [tracing, client] = start({}, { contextManager });
  await Promise.all(['a', 'a', 'b'].map((orgId) => withOrg(orgId, () => call(client))));
  const spans = await tracing.exported();
  expect(tracing.ofType('model.invoke').map(({ payload }) => payload.model.parameters.framework)).toEqual(
    Array(3).fill(framework),
  );
  expect([costsOf(tracing).length, inputTokensOn(spans)]).toEqual([3, 300]);
  expect(spans.filter((span) => span.attributes['spanledger.duplicate_of'])).toHaveLength(3);
});
