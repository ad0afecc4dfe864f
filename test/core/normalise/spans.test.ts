import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { decodeSpan } from '../../../src/core/events/decode.js';
import { normaliseSpans } from '../../../src/core/normalise/spans.js';
import { spansFromOtlp } from '../../../src/core/otlp/read-json.js';
import { PriceBook } from '../../../src/core/pricing/price-book.js';
import { startTracing } from '../../support/tracing.js';
import { CHAT, eventsIn, foreign, MARKER } from '../genai/libraries/helpers.js';

const prices = new PriceBook();
const idOf = (number) => number && String(number).padStart(16, '0');

/** A span as it is read. A span with a higher number starts later and ends sooner. */
const raw = (number, attributes, { parent = 0, library = 'library', resource = {}, name = 'span' } = {}) => ({
  traceId: '1'.repeat(32),
  spanId: idOf(number),
  parentSpanId: idOf(parent) || undefined,
  name,
  startTime: [1_790_000_000, number],
  endTime: [1_790_000_001, 1e6 * (100 - number)],
  attributes: { ...attributes },
  status: { code: 0 },
  resource,
  instrumentationScope: { name: library },
});

function read(spans, type = 'cost.record') {
  const normalised = normaliseSpans(spans, { prices, defaultOrgId: 'default', content: true });
  return normalised.flatMap((span) => decodeSpan(span).events).filter((event) => event.event_type === type);
}

describe('one gpt-4o call with 5,000 tokens in, 4,000 of them cached, and 100 out', () => {
  const model = 'gpt-4o';
  const usage = { prompt_tokens: 5000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 4000 } };
  const counts = {
    'gen_ai.request.model': model,
    'gen_ai.usage.input_tokens': 5000,
    'gen_ai.usage.output_tokens': 100,
  };
  const generation = { 'langfuse.observation.type': 'generation', 'langfuse.observation.model.name': model };
  test.each(
    Object.entries({
      OpenInference: {
        'openinference.span.kind': 'LLM',
        'llm.system': 'openai',
        'llm.model_name': model,
        'llm.token_count.prompt': 5000,
        'llm.token_count.completion': 100,
        'llm.token_count.prompt_details.cache_read': 4000,
      },
      OpenLLMetry: {
        ...counts,
        'llm.request.type': 'chat',
        'gen_ai.system': 'Langchain',
        'gen_ai.usage.cache_read_input_tokens': 4000,
      },
      'Pydantic AI': { ...counts, 'gen_ai.operation.name': 'chat', 'gen_ai.usage.details.cache_read_tokens': 4000 },
      Logfire: { ...counts, response_data: JSON.stringify({ message: { role: 'assistant' }, usage }) },
      LangSmith: {
        ...counts,
        'langsmith.span.kind': 'llm',
        'gen_ai.usage.input_token_details': "{'audio': 0, 'cache_read': 4000}",
      },
      Langfuse: {
        ...generation,
        'langfuse.observation.usage_details': '{"input":1000,"output":100,"total":5100,"input_cache_read":4000}',
      },
      "Langfuse with OpenAI's block": { ...generation, 'langfuse.observation.usage_details': JSON.stringify(usage) },
      MLflow: {
        'mlflow.spanType': '"CHAT_MODEL"',
        'mlflow.spanInputs': JSON.stringify({ model }),
        'mlflow.spanOutputs': JSON.stringify({ model, usage }),
        'mlflow.chat.tokenUsage': '{"input_tokens": 5000, "output_tokens": 100, "total_tokens": 5100}',
      },
      'ADK in Python': {
        ...counts,
        'gcp.vertex.agent.llm_response': JSON.stringify({
          usage_metadata: { prompt_token_count: 5000, candidates_token_count: 100, cached_content_token_count: 4000 },
        }),
      },
      'bare counts, as Claude Code has them': {
        'gen_ai.request.model': model,
        input_tokens: 1000,
        output_tokens: 100,
        cache_read_tokens: 4000,
      },
    }),
  )('%s', (_, attributes) => {
    const cost = {
      prompt_tokens: 5000,
      completion_tokens: 100,
      api_cost_usd: (1000 * 2.5 + 4000 * 1.25 + 100 * 10) / 1e6,
    };
    const tracing = startTracing();
    foreign(attributes);
    for (const events of [tracing.ofType('cost.record'), read([raw(1, attributes)])]) {
      expect(events).toMatchObject([{ payload: { cost } }]);
    }
  });
});

test("an answer that looks like a provider's reply is not believed, and does not leave", async () => {
  const tracing = startTracing();
  const answer = { id: MARKER, model: MARKER, usage: { prompt_tokens: 1, completion_tokens: 1 } };
  foreign({ ...CHAT, 'output.value': JSON.stringify(answer) });
  expect(tracing.ofType('cost.record')[0].payload.cost.tokens).toBe(110);
  expect(JSON.stringify((await tracing.exported()).map((span) => span.attributes))).not.toContain(MARKER);
});

test("the tenant is the span's, else the resource's, else the default", () => {
  const [attributes, resource] = [{ ...CHAT, 'gen_ai.request.model': 'gpt-5' }, { 'spanledger.org_id': 'initech' }];
  const spans = [
    raw(1, { ...attributes, 'spanledger.org_id': 'acme' }, { resource }),
    raw(2, attributes, { resource }),
    raw(3, attributes),
  ];
  const usd = (100 * 1.25 + 10 * 10) / 1e6;
  expect(read(spans).map((event) => [event.org_id, event.payload.cost.api_cost_usd])).toEqual([
    ['acme', usd],
    ['initech', usd],
    ['default', usd],
  ]);
});

test("a framework's model span around the AWS SDK's is one call, with the cached tokens that only the SDK saw", () => {
  const call = {
    'gen_ai.request.model': 'anthropic.claude-3-5-haiku-20241022-v1:0',
    'gen_ai.usage.input_tokens': 3000,
    'gen_ai.usage.output_tokens': 10,
  };
  const sdk = {
    ...call,
    'gen_ai.operation.name': 'chat',
    'gen_ai.system': 'aws.bedrock',
    'gen_ai.usage.cache_read.input_tokens': 2000,
  };
  const spans = [
    raw(1, { 'traceloop.span.kind': 'workflow', 'traceloop.entity.name': 'desk' }),
    raw(2, { ...call, 'llm.request.type': 'chat', 'gen_ai.system': 'AWS' }, { parent: 1 }),
    raw(3, {}, { parent: 2 }),
    raw(4, sdk, { parent: 3, library: 'opentelemetry.instrumentation.botocore.bedrock-runtime' }),
  ];
  expect(read(spans)).toMatchObject([
    {
      span_id: idOf(2),
      agent_name: 'desk',
      payload: { cost: { prompt_tokens: 5000 } },
      metadata: { provider: 'aws_bedrock', cached_tokens: 2000 },
    },
  ]);
});

test("LangSmith's prompt templates are no model calls", () => {
  expect(read([raw(1, { 'langsmith.span.kind': 'prompt', 'gen_ai.operation.name': 'chat' })], 'model.invoke')).toEqual(
    [],
  );
});

test("OpenLLMetry's flattened messages come in the order of their numbers", () => {
  const flattened = {
    'gen_ai.prompt.10.content': 'Well?',
    'gen_ai.prompt.2.role': 'system',
    'gen_ai.prompt.2.content': 'Be brief.',
    'gen_ai.prompt.2.__proto__.polluted': 'yes',
    'gen_ai.completion.0.tool_calls.0.name': 'lookup',
  };
  expect(read([raw(1, { ...CHAT, ...flattened })], 'model.invoke')[0].payload).toMatchObject({
    input_messages: [{ role: 'system' }, { role: 'user', parts: [{ content: 'Well?' }] }],
    output_message: { role: 'assistant', parts: [{ type: 'tool_call', name: 'lookup' }] },
  });
  expect({}.polluted).toBeUndefined();
});

test("beside the SDK's raw copy of a span, ours counts, in either order", async () => {
  const tracing = startTracing({ prices: { 'gpt-4o': { input: 1, output: 1 } } });
  foreign(CHAT);
  const [[ours], [original]] = [await tracing.exported(), tracing.originals()];
  for (const spans of [
    [ours, original],
    [original, ours],
  ])
    expect(eventsIn(spans)).toEqual(tracing.events);
});

test('parents that form a circle, or a very long line, lose no call', () => {
  const circle = [raw(1, CHAT, { parent: 2 }), raw(2, {}, { parent: 1 })];
  const line = Array.from({ length: 20_000 }, (_, index) =>
    raw(index + 1, index === 19_999 ? CHAT : {}, { parent: index }),
  );
  for (const span of line) span.endTime = [1_790_000_001, 0];
  expect([read(circle).length, read(line).length]).toEqual([1, 1]);
});

const TRACES = new URL('../../../../shared/traces/', import.meta.url);

test("a real file of the AI SDK's and the AWS SDK's spans is counted and priced", ({ skip }) => {
  skip(!existsSync(TRACES), '../shared/traces is absent');
  const textOf = (name) => readFileSync(new URL(name, TRACES), 'utf8');
  const expected = JSON.parse(textOf('INDEX.json')).files.find(({ format }) => format === 'OTLP JSON Lines');
  const spans = textOf(expected.file)
    .trim()
    .split('\n')
    .flatMap((line) => spansFromOtlp(JSON.parse(line), expect.unreachable));
  const costs = read(spans).map(({ payload }) => payload.cost);
  expect(costs.filter((cost) => cost.api_cost_usd > 0)).toHaveLength(expected.calls);
  expect(costs.reduce((sum, cost) => sum + cost.tokens, 0)).toBe(expected.input_tokens + expected.output_tokens);
});
