import { SpanStatusCode } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { withOrg } from '../../../../src/index.js';
import { startTracing } from '../../../support/tracing.js';
import { CHAT, CHAT_USD, costsOf, foreign, inputTokensOn } from './helpers.js';

const ADK = { library: 'gcp.vertex.agent' };
const text = (role, content) => ({ role, parts: [{ type: 'text', content }] });

test.each([
  ['today', CHAT],
  [
    'gen_ai.system and prompt_tokens',
    {
      'gen_ai.system': 'OpenAI',
      'gen_ai.request.model': 'gpt-4o',
      'gen_ai.usage.prompt_tokens': 100,
      'gen_ai.usage.completion_tokens': '10',
    },
  ],
  [
    'ai.*',
    {
      'ai.operationId': 'ai.streamText.doStream',
      'ai.model.provider': 'openai.chat',
      'ai.model.id': 'gpt-4o',
      'ai.usage.promptTokens': 100,
      'ai.usage.completionTokens': 10,
    },
  ],
  ['no provider', { ...CHAT, 'gen_ai.provider.name': undefined }],
  [
    'Strands, whose provider is the service',
    { ...CHAT, 'gen_ai.provider.name': 'my-shop', 'gen_ai.event.start_time': 'now', 'gen_ai.usage.prompt_tokens': 100 },
  ],
])('a model call spelled as %s gives the same events', async (_, attributes) => {
  const tracing = startTracing({ multiTenant: true });
  withOrg('initech', () => foreign(attributes));
  expect(tracing.events).toMatchObject([
    {
      event_type: 'model.invoke',
      org_id: 'initech',
      payload: { model: { provider: 'openai', name: 'gpt-4o' }, total_tokens: 110 },
    },
    { event_type: 'cost.record', org_id: 'initech', payload: { cost: { api_cost_usd: CHAT_USD } } },
  ]);
  const [span] = await tracing.exported();
  expect(Object.keys(span.attributes).filter((key) => /^(gen_)?ai\.usage/.test(key))).toHaveLength(2);
});

test.each([
  ['gcp.gemini', 'gemini-2.5-flash'],
  ['google.generative-ai', 'gemini-2.5-flash'],
  ['google.vertex.chat', 'gemini-2.5-flash'],
  ['anthropic.messages', 'claude-sonnet-4-5'],
  ['amazon-bedrock', 'eu.anthropic.claude-3-5-sonnet-20240620-v1:0'],
  ['strands-agents', 'global.anthropic.claude-sonnet-4-5-20250929-v1:0'],
  ['azure.chat', 'gpt-4o'],
  ['azure.ai.inference', 'gpt-4o'],
  ['mistral.chat', 'mistral-large-latest'],
  ['xai.chat', 'grok-3'],
  ['groq.chat', 'llama-3.3-70b-versatile'],
  ['gateway', 'openai/gpt-4o'],
  ['gateway', 'anthropic/claude-sonnet-4.5'],
])('%s %s is priced', (provider, model) => {
  const tracing = startTracing();
  foreign({ ...CHAT, 'gen_ai.provider.name': provider, 'gen_ai.request.model': model, 'gen_ai.response.model': model });
  expect(costsOf(tracing)[0].api_cost_usd).toBeGreaterThan(0);
});

test.each([
  [12_000, 'gen_ai.usage.cache_read.input_tokens'],
  [12_000, 'gen_ai.usage.cache_read_input_tokens'],
  [12_000, 'ai.usage.cachedInputTokens'],
  [500, 'gen_ai.usage.cache_read_input_tokens'],
])('an input of %i with 11,500 in %s is 500 at the full rate', (input, key) => {
  const tracing = startTracing();
  foreign({ ...CHAT, 'gen_ai.usage.input_tokens': input, 'gen_ai.usage.output_tokens': 0, [key]: 11_500 });
  expect(costsOf(tracing)).toMatchObject([{ prompt_tokens: 12_000, api_cost_usd: (500 * 2.5 + 11_500 * 1.25) / 1e6 }]);
});

test.each(['cache_write.input_tokens', 'cache_write_input_tokens', 'cache_creation_input_tokens'])(
  '%s is a cache write',
  (key) => {
    const tracing = startTracing();
    foreign({ ...CHAT, [`gen_ai.usage.${key}`]: 40 });
    expect(tracing.ofType('cost.record')[0].metadata.cache_write_tokens).toBe(40);
  },
);

test('a count that is NaN is unknown', () => {
  const tracing = startTracing();
  foreign({ ...CHAT, 'gen_ai.usage.input_tokens': Number.NaN, 'gen_ai.usage.output_tokens': Number.NaN });
  expect(tracing.events.map((event) => event.event_type)).toEqual(['model.invoke']);
});

test.each([
  ['an agent', { 'gen_ai.operation.name': 'invoke_agent' }],
  ['a Strands graph', { 'gen_ai.operation.name': 'invoke_graph' }],
  ['a span that names no operation', { 'gen_ai.operation.name': undefined }],
  ['a model span around the whole loop', {}],
])("%s that repeats its children's usage has none, and no price", async (_, attributes) => {
  const tracing = startTracing();
  const totals = { 'gen_ai.usage.input_tokens': 200, 'gen_ai.usage.output_tokens': 20, 'ai.usage.totalTokens': 220 };
  foreign({ ...CHAT, ...totals, ...attributes }, () => {
    for (const _ of [1, 2]) foreign({ 'gen_ai.operation.name': 'agent_step' }, () => foreign(CHAT));
  });
  const spans = await tracing.exported();
  expect(costsOf(tracing).map((cost) => cost.api_cost_usd)).toEqual([CHAT_USD, CHAT_USD]);
  expect(inputTokensOn(spans)).toBe(200);
  expect(Object.keys(spans.at(-1).attributes).filter((key) => /usage|cost/.test(key))).toEqual([]);
});

test('calls take their agent and conversation from above, and only the outermost input is human', () => {
  const tracing = startTracing();
  const agent = (name) => ({ 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': name });
  foreign({ ...agent('desk'), 'gen_ai.conversation.id': 'chat-1' }, () => {
    foreign(agent('billing'), () => foreign({ 'db.system': 'sqlite' }, () => foreign(CHAT)));
  });
  expect(tracing.ofType('cost.record')).toMatchObject([{ agent_name: 'billing', conversation_id: 'chat-1' }]);
  expect(tracing.ofType('agent.input').map((event) => event.payload.content.role)).toEqual(['agent', 'human']);
});

test("Strands' message events become messages, arguments and results", async () => {
  const tracing = startTracing({ captureContent: true });
  foreign(CHAT, (span) => {
    span.addEvent('gen_ai.user.message', { content: '[{"text":"Order 7?"}]' });
    span.addEvent('gen_ai.choice', {
      message: '[{"type":"toolUse","name":"lookup","toolUseId":"t1","input":{"id":7}}]',
    });
  });
  foreign({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'lookup' }, (span) => {
    span.addEvent('gen_ai.tool.message', { content: '{"id":7}' });
    span.addEvent('gen_ai.choice', { message: '[{"text":"late"}]' });
  });
  foreign({ 'gen_ai.operation.name': 'invoke_agent' }, (span) => {
    span.addEvent('gen_ai.client.inference.operation.details', {
      'gen_ai.input.messages': JSON.stringify([text('user', 'Order 7?')]),
    });
    span.addEvent('gen_ai.choice', { message: '42' });
  });
  expect(tracing.events.map((event) => event.payload)).toMatchObject([
    {
      input_messages: [text('user', 'Order 7?')],
      output_message: { parts: [{ type: 'tool_call', id: 't1', name: 'lookup', arguments: { id: 7 } }] },
    },
    {},
    { input: { arguments: { id: 7 } }, output: { result: [{ text: 'late' }] } },
    { content: { message: 'Order 7?' } },
    { content: { message: '42' } },
  ]);
  expect((await tracing.exported()).flatMap((span) => span.events)).toEqual([]);
});

test("ADK's call_llm is a model call, and its summary of parallel tools is no tool call", () => {
  const tracing = startTracing({ captureContent: true });
  const request = {
    config: { systemInstruction: 'Be brief.' },
    contents: [{ role: 'user', parts: [{ text: 'Order 7?' }] }],
  };
  const work = (span) => {
    foreign({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': '(merged tools)' }, undefined, ADK);
    span.setAttributes({
      'gen_ai.system': 'gcp.vertex.agent',
      'gen_ai.request.model': 'gemini-2.5-flash',
      'gcp.vertex.agent.session_id': 'chat-1',
      'gcp.vertex.agent.llm_request': JSON.stringify(request),
      'gcp.vertex.agent.llm_response': JSON.stringify({ content: { role: 'model', parts: [{ text: 'Late.' }] } }),
    });
  };
  foreign({}, work, { ...ADK, name: 'call_llm' });
  expect(tracing.events).toMatchObject([
    {
      conversation_id: 'chat-1',
      payload: {
        model: { provider: 'gcp.gen_ai' },
        input_messages: [text('system', 'Be brief.'), text('user', 'Order 7?')],
        output_message: text('assistant', 'Late.'),
      },
    },
  ]);
});

test("ADK's thinking and cached tokens are counted, with content off", () => {
  const tracing = startTracing();
  const usageMetadata = {
    promptTokenCount: 100,
    candidatesTokenCount: 10,
    thoughtsTokenCount: 30,
    cachedContentTokenCount: 60,
  };
  foreign({ ...CHAT, 'gcp.vertex.agent.llm_response': JSON.stringify({ usageMetadata }) });
  expect(tracing.ofType('cost.record')).toMatchObject([
    {
      payload: { cost: { prompt_tokens: 100, completion_tokens: 40 } },
      metadata: { cached_tokens: 60, reasoning_tokens: 30 },
    },
  ]);
});

test("Mastra's agent run has its input and output", () => {
  const tracing = startTracing({ captureContent: true });
  foreign({
    'gen_ai.operation.name': 'invoke_agent',
    'mastra.agent_run.input': 'Order 7?',
    'mastra.agent_run.output': '{"text":"Late.","files":[]}',
  });
  expect(tracing.events.map((event) => event.payload.content.message)).toEqual(['Order 7?', 'Late.']);
});

test.each([
  [new TypeError('no'), { run_status: 'failed', error: 'TypeError' }],
  [Object.assign(new Error('no'), { name: 'AbortError' }), { run_status: 'cancelled' }],
])('an agent that ends with %s says how', (error, metadata) => {
  const tracing = startTracing();
  foreign({ 'gen_ai.operation.name': 'invoke_agent' }, (span) => {
    span.recordException(error);
    span.setStatus({ code: SpanStatusCode.ERROR, message: error.message });
  });
  expect(tracing.ofType('agent.output')[0].payload.content.metadata).toMatchObject(metadata);
});
