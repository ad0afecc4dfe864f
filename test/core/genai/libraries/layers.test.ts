import { trace } from '@opentelemetry/api';
import { expect, test } from 'vitest';
import { createRecorder } from '../../../../src/index.js';
import { startTracing } from '../../../support/tracing.js';

const chat = (input, more = {}) => ({
  attributes: {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': 'gpt-4o',
    'gen_ai.response.id': 'resp_1',
    'gen_ai.usage.input_tokens': input,
    'gen_ai.usage.output_tokens': 10,
    ...more,
  },
});
const end = (options) => trace.getTracer('lib').startSpan('span', options).end();
const inputTokens = (tracing) => tracing.ofType('cost.record').map(({ payload }) => payload.cost.prompt_tokens);

test('nested spans with one response id are one call, even if they count differently', () => {
  const tracing = startTracing();
  trace.getTracer('lib').startActiveSpan('outer', chat(12_000), (outer) => {
    end(chat(500));
    outer.end();
  });
  expect(inputTokens(tracing)).toEqual([12_000]);
});

test.each(['before', 'after'])("a manual call with a responseId counts once with the client's span %s it", (order) => {
  const tracing = startTracing();
  const steps = [
    () => end(chat(100)),
    () =>
      createRecorder({ framework: 'loop' }).modelCall({
        model: 'gpt-4o',
        responseId: 'resp_1',
        usage: { inputTokens: 100, outputTokens: 10 },
      }),
  ];
  for (const step of order === 'before' ? steps : steps.reverse()) step();
  expect(inputTokens(tracing)).toEqual([100]);
});

test('a total shows that cached tokens were left out of the input', () => {
  const tracing = startTracing();
  end(chat(5000, { 'gen_ai.usage.cache_read.input_tokens': 4000, 'gen_ai.usage.total_tokens': 9010 }));
  expect(inputTokens(tracing)).toEqual([9000]);
});

test("a long id in a tool's arguments is not rounded", () => {
  const { events } = startTracing({ captureContent: true });
  end({
    attributes: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.call.arguments': '{"id":1234567890123456789}' },
  });
  expect(events[0].payload.input.arguments).toBe('{"id":1234567890123456789}');
});

test("an application's own ai.* flag does not make a span another library's", async () => {
  const tracing = startTracing();
  const attributes = { 'ai.enabled': true, 'url.path': '/orders' };
  end({ attributes });
  expect((await tracing.exported())[0].attributes).toEqual(attributes);
});
