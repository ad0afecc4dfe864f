import { InvokeAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import { BedrockRuntimeClient, ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime';
import { MessagesAnnotation, Send, START, StateGraph } from '@langchain/langgraph';
import { Agent, OpenAIResponsesModel, run } from '@openai/agents';
import { createAgent } from 'langchain';
import OpenAI from 'openai';
import { expect, test } from 'vitest';
import { AgentScript, scriptedClient, streamOf } from '../../../examples/bedrock/scripted-service.mjs';
import { scriptedModel } from '../../../examples/langgraph/scripted-model.mjs';
import { instrumentBedrock } from '../../../src/adapters/bedrock/index.js';
import { instrumentLangGraph } from '../../../src/adapters/langgraph/index.js';
import { traceFetch } from '../../../src/adapters/providers/index.js';
import { withBudget } from '../../../src/index.js';
import { finished, setUp, started, usage } from '../../adapters/ag-ui/support.js';
import { REQUEST } from '../../adapters/bedrock/helpers.js';
import { ask, drain, toolOf } from '../../adapters/langgraph/graphs.js';
import { agentWith, call, finish, MODES, startTraced, toolWith } from '../../adapters/openai-agents/helpers.js';
import { scriptedFetch } from '../../support/openai.js';
import { streamEvents } from '../../support/replies.js';
import { startTracing } from '../../support/tracing.js';

// Each scripted call has 100 tokens in and 10 out, which is $0.00035 on gpt-4o. Three calls use up each of these.
const LIMITS = [{ calls: 3 }, { tokens: 330 }, { usd: 0.001 }];

async function expectStopped(tracing, limits, work, paidCalls) {
  await expect(withBudget(limits, work)).rejects.toMatchObject({ name: 'BudgetExceededError' });
  expect(tracing.ofType('cost.record')).toHaveLength(paidCalls);
  expect(tracing.ofType('policy.violation')).toMatchObject([{ org_id: 'acme' }]);
  expect(tracing.problems).toEqual([]);
}

test.each(MODES.flatMap((mode) => LIMITS.map((limits) => ({ ...mode, limits }))))(
  'the signal stops an OpenAI agent ($api, stream: $stream) at $limits',
  async ({ api, stream, limits }) => {
    const agent = agentWith('A', () => call('again'), { api, tools: [toolWith('again')] });
    await expectStopped(
      startTraced(),
      limits,
      (signal) => finish(run(agent, 'Hi', { signal, stream, maxTurns: 40 })),
      3,
    );
  },
);

test("a sub-agent's calls count, and traceFetch stops it without the signal", async () => {
  const fetch = scriptedFetch(() => call('again'));
  const client = new OpenAI({ apiKey: 'test', maxRetries: 0, fetch: traceFetch(fetch) });
  const inner = new Agent({ name: 'B', model: new OpenAIResponsesModel(client, 'gpt-4o'), tools: [toolWith('again')] });
  const outer = agentWith('A', [call('ask', { input: 'Hi' })], { tools: [inner.asTool({ toolName: 'ask' })] });
  await expectStopped(startTraced(), { calls: 3 }, () => run(outer, 'Hi'), 3);
  expect(fetch.requests).toHaveLength(2);
});

const looping = (_request, signal) => signal?.throwIfAborted() ?? { calls: [['again']] };

test.each(LIMITS)('the signal stops a LangGraph agent at %j', async (limits) => {
  const agent = instrumentLangGraph(
    createAgent({ model: scriptedModel(looping), tools: [toolOf('again', () => 'no')] }),
  );
  await expectStopped(startTracing(), limits, (signal) => agent.invoke(ask(), { signal, recursionLimit: 80 }), 3);
});

test('of fifty parallel branches, no more than the budget allows reach the model', async () => {
  const tracing = startTracing();
  let sent = 0;
  const model = scriptedModel((_request, signal) => signal?.throwIfAborted() ?? { text: String(++sent) });
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('work', async () => ({ messages: [await model.invoke('Hi')] }))
    .addConditionalEdges(START, () => Array.from({ length: 50 }, () => new Send('work', {})));
  const work = (signal) => instrumentLangGraph(graph.compile()).invoke(ask(), { signal });
  await expect(withBudget({ calls: 5 }, work)).rejects.toMatchObject({ unit: 'calls' });
  expect(sent).toBeLessThanOrEqual(5);
  expect(tracing.ofType('policy.violation')).toHaveLength(1);
});

test('the Bedrock middleware refuses a call, and the SDK does not retry it', async () => {
  let sent = 0;
  const row = { api: 'converse', usage: { inputTokens: 100, outputTokens: 10, totalTokens: 110 } };
  const respond = () => ++sent && streamOf(streamEvents(row));
  const client = instrumentBedrock(scriptedClient(respond, { maxAttempts: 3 }, BedrockRuntimeClient));
  const command = () => new ConverseStreamCommand({ modelId: 'amazon.nova-pro-v1:0', messages: [] });
  async function work() {
    for (let turn = 0; turn < 40; turn++) await drain((await client.send(command())).stream);
  }
  await expectStopped(startTracing(), { tokens: 330 }, work, 3);
  expect(sent).toBe(3);
});

test('a Bedrock agent is left one call past the limit, and is not started with nothing left', async () => {
  let sent = 0;
  function* steps(abortSignal) {
    const agent = new AgentScript('SUPPORT001');
    for (let turn = 0; turn < 40 && !abortSignal.aborted; turn++) yield* agent.model();
  }
  const client = instrumentBedrock(scriptedClient((_, { abortSignal }) => ++sent && streamOf(steps(abortSignal))));
  async function work(abortSignal) {
    const { completion } = await client.send(new InvokeAgentCommand(REQUEST), { abortSignal });
    for await (const _ of completion) abortSignal.throwIfAborted();
  }
  await expectStopped(startTracing(), { calls: 3 }, work, 4);
  await expect(withBudget({ usd: 0 }, work)).rejects.toMatchObject({ spent: 0 });
  expect(sent).toBe(1);
});

test('a loop of AG-UI runs stops one call past the limit', async () => {
  const { tracing, agent } = await setUp((input) => [started(input), finished(input, { usage: [usage] })]);
  async function work(signal) {
    signal.addEventListener('abort', () => agent.abortRun());
    for (let turn = 0; turn < 40 && !signal.aborted; turn++) await agent.runAgent();
  }
  await expectStopped(tracing, { tokens: 330 }, work, 4);
});
