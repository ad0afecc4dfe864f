import { ChatAnthropic } from '@langchain/anthropic';
import { END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import {
  Agent,
  OpenAIChatCompletionsModel,
  OpenAIResponsesModel,
  run,
  setTraceProcessors,
  setTracingDisabled,
  tool,
} from '@openai/agents';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { instrumentLangGraph, LangGraphHandler } from '../../../src/adapters/langgraph/index.js';
import { instrumentOpenAIAgents } from '../../../src/adapters/openai-agents/index.js';
import { llmJudge } from '../../../src/evals/index.js';
import { withOrg } from '../../../src/index.js';
import { httpReply, streamEvents, wholeReply } from '../../support/replies.js';
import { pathsOf, startTracing } from '../../support/tracing.js';
import {
  calls,
  chatRow,
  claudeRow,
  dollars,
  drain,
  eventText,
  MESSAGES,
  openAi,
  piecemeal,
  traced,
} from './helpers.js';

const FLEX = { ...chatRow(), service_tier: 'flex' };
const asAsked = (row) => (_url, init) => httpReply(row, { stream: JSON.parse(init.body).stream });

/** One `model.invoke` for each call, with these costs in any order. */
async function expectCalls(tracing, usd, count = usd.length) {
  await tracing.processor.flush();
  expect([calls(tracing).length, dollars(tracing).sort(), tracing.problems]).toEqual([count, usd.toSorted(), []]);
}

describe('LangChain', () => {
  const chat = (respond, options = {}) =>
    new ChatOpenAI({
      model: 'gpt-5',
      apiKey: 'dummy',
      maxRetries: 0,
      configuration: { baseURL: 'https://api.openai.com/v1', fetch: traced(respond) },
      ...options,
    });

  function inNode(work) {
    const node = async () => {
      await work();
      return {};
    };
    const graph = new StateGraph(MessagesAnnotation).addNode('work', node).addEdge(START, 'work').addEdge('work', END);
    return instrumentLangGraph(graph.compile()).invoke({ messages: [] });
  }

  /** The prompt is a number of input tokens. An odd thousand is cut off at 3,000 tokens. */
  function structured() {
    const respond = (_url, init) => {
      const input = Number(JSON.parse(init.body).messages[0].content);
      const cut = input % 2000 !== 0;
      const reply = wholeReply(chatRow('gpt-5', input, cut ? 3000 : 100));
      reply.choices = [
        {
          index: 0,
          finish_reason: cut ? 'length' : 'stop',
          message: { role: 'assistant', content: cut ? '{"a' : '{"a":1}' },
        },
      ];
      return Response.json(reply);
    };
    return chat(respond).withStructuredOutput(z.object({ a: z.number() }));
  }

  test.each(['invoke', 'stream'])("%s gives the adapter's one span the seller's facts", async (method) => {
    const tracing = startTracing();
    await inNode(async () => {
      const reply = await chat(asAsked(FLEX))[method]('Hi');
      if (method === 'stream') await drain(reply);
    });
    await expectCalls(tracing, [0.01125]);
    const spans = (await tracing.exported()).filter(({ name }) => name.startsWith('chat'));
    expect(spans.map(({ attributes }) => attributes)).toMatchObject([
      { 'spanledger.framework': 'langgraph', 'server.address': 'api.openai.com' },
    ]);
  });

  test('structured output that is cut off at `length` is billed', async () => {
    const tracing = startTracing();
    await expect(inNode(() => structured().invoke('1000'))).rejects.toThrow(/length/);
    await expectCalls(tracing, [0.03125]);
  });

  test('parallel calls, of which some fail, are each billed once', async () => {
    const tracing = startTracing();
    await inNode(() => Promise.allSettled(['1000', '2000', '3000', '4000'].map((input) => structured().invoke(input))));
    await expectCalls(tracing, [0.03125, 0.0035, 0.03375, 0.006]);
  });

  test("outside a graph, one tenant's failed call does not take another's bill", async () => {
    const tracing = startTracing();
    const ask = (org, input) => withOrg(org, () => structured().invoke(input, { callbacks: [new LangGraphHandler()] }));
    await Promise.allSettled([ask('a', '1000'), ask('b', '3000')]);
    await expectCalls(tracing, [0.03125, 0.03375]);
    const billed = tracing.ofType('cost.record').map(({ org_id, payload }) => [org_id, payload.cost.prompt_tokens]);
    expect(Object.fromEntries(billed)).toEqual({ a: 1000, b: 3000 });
  });

  test('a direct call beside a model whose client is not traced is a call of its own', async () => {
    const tracing = startTracing();
    const waiting = [];
    const fetch = () => new Promise((resolve) => waiting.push(resolve));
    await inNode(async () => {
      const slow = chat(null, { configuration: { baseURL: 'https://api.openai.com/v1', fetch } }).invoke('Hi');
      await vi.waitFor(() => expect(waiting).toHaveLength(1));
      await openAi(() => httpReply(FLEX)).chat.completions.create({ model: 'gpt-5', messages: MESSAGES });
      waiting[0](httpReply(chatRow()));
      await slow;
    });
    await expectCalls(tracing, [0.0225, 0.01125]);
  });

  test("ChatAnthropic's broken stream is one call among three layers", async () => {
    const tracing = startTracing();
    const pieces = streamEvents(claudeRow({ input_tokens: 150_000, output_tokens: 9 }))
      .slice(0, 3)
      .map(eventText);
    const fetch = traced(() => piecemeal(pieces, { error: new TypeError('terminated') }));
    const clientOptions = { fetch, baseURL: 'https://api.anthropic.com' };
    const model = new ChatAnthropic({ model: 'claude-sonnet-4-5', apiKey: 'dummy', maxRetries: 0, clientOptions });
    await expect(inNode(async () => drain(await model.stream('Hi')))).rejects.toThrow('Connection error');
    await expectCalls(tracing, ['unavailable']);
    expect(tracing.ofType('cost.record')[0].payload.cost.prompt_tokens).toBe(150_000);
  });
});

describe('the OpenAI Agents SDK', () => {
  function start() {
    const tracing = startTracing();
    setTraceProcessors([]);
    setTracingDisabled(false);
    instrumentOpenAIAgents();
    return tracing;
  }
  const responsesRow = {
    ...FLEX,
    api: 'responses',
    usage: { input_tokens: 10_000, output_tokens: 1000, total_tokens: 11_000 },
  };

  test.each([
    [OpenAIChatCompletionsModel, FLEX, false],
    [OpenAIChatCompletionsModel, FLEX, true],
    [OpenAIResponsesModel, responsesRow, false],
    [OpenAIResponsesModel, responsesRow, true],
  ])('parallel runs give one call each (%#)', async (Model, row, stream) => {
    const tracing = start();
    const agent = new Agent({ name: 'desk', model: new Model(openAi(asAsked(row)), 'gpt-5') });
    const results = await Promise.all([1, 2].map(() => run(agent, 'Hi', { stream })));
    if (stream) await Promise.all(results.map(drain));
    await expectCalls(tracing, [0.01125, 0.01125]);
    expect((await tracing.exported()).filter(({ name }) => name.startsWith('chat'))).toHaveLength(2);
  });

  test('a rejected attempt is no further call, but a billed one is', async () => {
    const tracing = start();
    const replies = [
      Response.json({}, { status: 429, headers: { 'retry-after-ms': '1' } }),
      httpReply(chatRow()),
      httpReply(FLEX),
    ];
    const inner = traced(() => replies.shift());
    // As a wrapper that asks again when it does not like the answer.
    const fetch = async (...args) => {
      const response = await inner(...args);
      return response.ok && (await response.json()) ? inner(...args) : response;
    };
    const model = new OpenAIChatCompletionsModel(openAi(null, { fetch, maxRetries: 1 }), 'gpt-5');
    await run(new Agent({ name: 'desk', model }), 'Hi');
    await expectCalls(tracing, [0.0225, 0.01125]);
  });

  test('a direct call inside a tool stands under the tool', async () => {
    const tracing = start();
    const execute = async () =>
      (await openAi(() => httpReply(FLEX)).chat.completions.create({ model: 'gpt-5', messages: MESSAGES })).id;
    const output = [
      { type: 'function_call', id: 'f', call_id: 'c', name: 'summarise', arguments: '{}', status: 'completed' },
    ];
    const client = openAi(() => Response.json({ ...wholeReply(responsesRow), output }));
    const tools = [tool({ name: 'summarise', description: '', parameters: z.object({}), execute })];
    await run(
      new Agent({
        name: 'desk',
        model: new OpenAIResponsesModel(client, 'gpt-5'),
        tools,
        toolUseBehavior: 'stop_on_first_tool',
      }),
      'Hi',
    );
    await expectCalls(tracing, [0.01125, 0.01125]);
    expect(pathsOf(await tracing.exported())).toContainEqual(
      expect.stringMatching(/execute_tool summarise > chat gpt-5$/),
    );
  });
});

test("a judge's call counts once, as an evaluation, even if its answer is unusable", async () => {
  const tracing = startTracing();
  const judge = llmJudge({ key: 'k', rubric: 'Good?', model: 'gpt-5', client: openAi(() => httpReply(FLEX)) });
  await expect(judge.evaluate({ input: 'a', output: 'b' }, new AbortController().signal)).rejects.toThrow('not JSON');
  await expectCalls(tracing, [0.01125]);
  expect((await tracing.exported()).map(({ attributes }) => attributes['spanledger.purpose'])).toEqual(['evaluation']);
});
