import { LegacyOpenTelemetry, OpenTelemetry } from '@ai-sdk/otel';
import * as ai7 from 'ai';
import { MockEmbeddingModelV4, MockLanguageModelV4 } from 'ai/test';
import * as ai6 from 'ai-v6';
import { MockEmbeddingModelV3, MockLanguageModelV3 } from 'ai-v6/test';
import { describe, expect, test } from 'vitest';
import { createRecorder, withOrg } from '../../src/index.js';
import { costsOf, inputTokensOn, MARKER } from '../core/genai/libraries/helpers.js';
import { startTracing, textOf } from '../support/tracing.js';

const functionId = 'desk';
const v7 = (Integration) => [
  ai7,
  MockLanguageModelV4,
  MockEmbeddingModelV4,
  () => ({ telemetry: { functionId, integrations: [new Integration()] } }),
];
const usage = { inputTokens: { total: 100, noCache: 40, cacheRead: 60 }, outputTokens: { total: 10, text: 10 } };
// gpt-4o: $2.50 for input, $1.25 for cached input and $10 for output, per million tokens.
const COST = {
  tokens: 110,
  prompt_tokens: 100,
  completion_tokens: 10,
  api_cost_usd: (40 * 2.5 + 60 * 1.25 + 10 * 10) / 1e6,
};

describe.each([
  ['7', ...v7(OpenTelemetry)],
  ['7 with legacy spans', ...v7(LegacyOpenTelemetry)],
  [
    '6',
    ai6,
    MockLanguageModelV3,
    MockEmbeddingModelV3,
    () => ({ experimental_telemetry: { functionId, isEnabled: true } }),
  ],
])('AI SDK %s', (_, ai, Model, EmbeddingModel, telemetry) => {
  /** The options of a run that calls the tool `lookup`, then answers. */
  function script({
    prompt = 'Where is order 7?',
    query = 'order 7',
    answer = 'On its way.',
    execute = async () => 'in transit',
  } = {}) {
    const call = { type: 'tool-call', toolCallId: 'c1', toolName: 'lookup', input: JSON.stringify({ query }) };
    const said = [
      { type: 'text-start', id: 't' },
      { type: 'text-delta', id: 't', delta: answer },
      { type: 'text-end', id: 't' },
    ];
    const turns = [
      { content: [call], chunks: [call], finishReason: { unified: 'tool-calls' } },
      { content: [{ type: 'text', text: answer }], chunks: said, finishReason: { unified: 'stop' } },
    ];
    const model = new Model({
      provider: 'openai.chat',
      modelId: 'gpt-4o',
      doGenerate: async () => ({ ...turns.shift(), usage, warnings: [] }),
      doStream: async () => {
        const { chunks, finishReason } = turns.shift();
        return { stream: ReadableStream.from([...chunks, { type: 'finish', finishReason, usage }]) };
      },
    });
    const tools = { lookup: ai.tool({ inputSchema: ai.jsonSchema({ type: 'object' }), execute }) };
    return { ...telemetry(), model, prompt, tools, stopWhen: ai.stepCountIs(2) };
  }
  const WAYS = [
    ['generateText', (options) => ai.generateText(options)],
    ['streamText', (options) => ai.streamText(options).consumeStream()],
  ];

  test.each(WAYS)('%s gives the canonical events, with tenant and cost', async (_, run) => {
    const tracing = startTracing({ multiTenant: true, captureContent: true });
    await withOrg('initech', () => run(script()));
    const spans = await tracing.exported();
    expect(costsOf(tracing)).toEqual([COST, COST]);
    expect(inputTokensOn(spans)).toBe(200);
    expect(new Set(tracing.events.map((event) => `${event.org_id} ${event.agent_name}`))).toEqual(
      new Set(['initech desk']),
    );
    expect(tracing.ofType('agent.input')).toMatchObject([
      { payload: { content: { role: 'human', message: 'Where is order 7?' } } },
    ]);
    expect(tracing.ofType('agent.output')).toMatchObject([{ payload: { content: { message: 'On its way.' } } }]);
    expect(tracing.ofType('tool.call')).toMatchObject([
      {
        payload: {
          tool: { name: 'lookup' },
          input: { arguments: { query: 'order 7' } },
          output: { result: 'in transit' },
        },
      },
    ]);
    const [first, second] = tracing.ofType('model.invoke').map((event) => event.payload);
    expect(first.model).toMatchObject({ provider: 'openai', name: 'gpt-4o' });
    expect(first.output_message.parts).toEqual([
      { type: 'tool_call', id: 'c1', name: 'lookup', arguments: { query: 'order 7' } },
    ]);
    expect(second.input_messages.map(({ parts }) => parts[0].type)).toEqual([
      'text',
      'tool_call',
      'tool_call_response',
    ]);
    expect(tracing.problems).toEqual([]);
  });

  test.each(WAYS)('%s exports no content by default', async (_, run) => {
    const tracing = startTracing();
    const execute = () => Promise.reject(new Error(MARKER));
    await run({ ...script({ prompt: MARKER, query: MARKER, answer: MARKER, execute }), system: MARKER });
    expect(tracing.ofType('tool.call').map(({ payload }) => payload.error)).toEqual(['Error']);
    expect(textOf(await tracing.exported()) + JSON.stringify(tracing.events)).not.toContain(MARKER);
    expect(textOf(tracing.originals())).toContain(MARKER);
  });

  test('with content on, headers stay out and images become hashes', async () => {
    const tracing = startTracing({ captureContent: true });
    const data = Buffer.alloc(30_000, 7);
    const prompt = [{ role: 'user', content: [{ type: 'file', mediaType: 'image/png', data: new Uint8Array(data) }] }];
    await ai.generateText({ ...script({ prompt }), headers: { Authorization: MARKER } });
    const exported = textOf(await tracing.exported());
    expect(exported).not.toContain(MARKER);
    expect(exported.length).toBeLessThan(20_000);
    expect(tracing.ofType('model.invoke')[0].payload.input_messages[0].parts[0].content).toMatchObject({
      size: 30_000,
    });
  });

  test('concurrent streams keep their tenants, wherever they are read', async () => {
    const tracing = startTracing({ multiTenant: true, captureContent: true });
    const orgIds = Array.from({ length: 50 }, (_, index) => (index % 2 ? 'odd' : 'even'));
    const streams = orgIds.map((orgId) => withOrg(orgId, () => ai.streamText(script({ query: orgId }))));
    await withOrg('reader', () => Promise.all(streams.map((stream) => stream.consumeStream())));
    await tracing.processor.flush();
    const calls = tracing.ofType('tool.call');
    expect(new Set(calls.map((event) => event.trace_id)).size).toBe(50);
    for (const { trace_id, payload } of calls) {
      const costs = tracing.ofType('cost.record').filter((event) => event.trace_id === trace_id);
      expect(costs.map((event) => event.org_id)).toEqual(Array(2).fill(payload.input.arguments.query));
    }
  });

  test("a run inside a tool, inside the recorder's run, adds its own spend", async () => {
    const tracing = startTracing();
    const execute = async () => (await ai.generateText(script())).text;
    await createRecorder({ framework: 'own' }).agent({ name: 'outer' }, () => ai.generateText(script({ execute })));
    expect(costsOf(tracing)).toEqual(Array(4).fill(COST));
    expect(tracing.ofType('agent.input').map(({ payload }) => payload.content.role)).toEqual([
      'agent',
      'agent',
      'human',
    ]);
  });

  test('embedMany is one call for each request', async () => {
    const tracing = startTracing();
    const doEmbed = async () => ({ embeddings: [[0.5]], usage: { tokens: 1000 }, warnings: [] });
    const model = new EmbeddingModel({ provider: 'openai.embedding', modelId: 'text-embedding-3-small', doEmbed });
    await ai.embedMany({ ...telemetry(), model, values: ['a', 'b'] });
    expect(tracing.ofType('model.invoke')).toHaveLength(2);
    expect(costsOf(tracing)).toEqual(Array(2).fill({ tokens: 1000, prompt_tokens: 1000, api_cost_usd: 0.00002 }));
  });
});
