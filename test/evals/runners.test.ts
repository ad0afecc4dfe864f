// The contract of a runner, on each real framework: an agent named desk answers in one call to a scripted model.
import { HttpAgent } from '@ag-ui/client';
import { InvokeAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import { MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { Agent, setTraceProcessors } from '@openai/agents';
import { describe, expect, test } from 'vitest';
import { AgentScript, chunk, scriptedClient, streamOf } from '../../examples/bedrock/scripted-service.mjs';
import { agUiRunner } from '../../src/adapters/ag-ui/index.js';
import { bedrockRunner } from '../../src/adapters/bedrock/index.js';
import { langGraphRunner } from '../../src/adapters/langgraph/index.js';
import { openAIAgentsRunner } from '../../src/adapters/openai-agents/index.js';
import { ManagedAgentGraph, runExperiment } from '../../src/evals/index.js';
import { createRecorder, withLabels, withOrg } from '../../src/index.js';
import { finished, say, silenceClient, started, startServer, usage } from '../adapters/ag-ui/support.js';
import { scriptedFetch, scriptedModel } from '../support/openai.js';
import { startTracing, textOf } from '../support/tracing.js';

setTraceProcessors([]);

const questionIn = (request) => /question-\w+/.exec(JSON.stringify(request))[0];
const answerTo = (question) => question.replace('question', 'answer');
const isBad = (request) => questionIn(request) === 'question-bad';
const openAIScript = (request) => (isBad(request) ? { error: 'Refused' } : { text: answerTo(questionIn(request)) });

// Each call is 100 and 10 tokens: of gpt-4o at $2.50 and $10 a million, or of Claude 3.5 Sonnet at $3 and $15.
const FRAMEWORKS = {
  'OpenAI Agents': async () => ({
    runner: openAIAgentsRunner(new Agent({ name: 'desk', model: scriptedModel(openAIScript) })),
  }),

  async LangGraph() {
    const configuration = { baseURL: 'https://api.openai.com/v1', fetch: scriptedFetch(openAIScript) };
    const model = new ChatOpenAI({ model: 'gpt-4o', apiKey: 'test', maxRetries: 0, configuration });
    const graph = new StateGraph(MessagesAnnotation)
      .addNode('desk', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
      .addEdge(START, 'desk');
    return { runner: langGraphRunner(graph.compile()), ask: (content) => ({ messages: [{ role: 'user', content }] }) };
  },

  async Bedrock() {
    const client = scriptedClient(({ body }) => {
      const request = Buffer.from(body).toString();
      const [desk, answer] = [new AgentScript('desk'), answerTo(questionIn(request))];
      if (isBad(request)) return streamOf([desk.event({ failureTrace: { failureReason: 'Refused' } })]);
      return streamOf([...desk.model({ reply: answer }), desk.finish(answer), chunk(answer)]);
    });
    const commandFor = (inputText) =>
      new InvokeAgentCommand({ agentId: 'desk', agentAliasId: 'LIVE', sessionId: crypto.randomUUID(), inputText });
    return { runner: bedrockRunner(client, commandFor), usd: 0.00045 };
  },

  async 'AG-UI'() {
    silenceClient();
    const { url } = await startServer((input) =>
      isBad(input)
        ? [started(input), { type: 'RUN_ERROR', message: 'Refused' }]
        : [started(input), ...say('m', [answerTo(questionIn(input))]), finished(input, { usage: [usage] })],
    );
    return { runner: agUiRunner(new HttpAgent({ url, agentId: 'desk' })) };
  },
};

const recorder = createRecorder({ framework: 'judge' });
const paidJudge = {
  key: 'exact',
  async evaluate({ output, expected = output }) {
    recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens: 1000, outputTokens: 0 } });
    return { score: Number(output === expected) };
  },
};

describe.each(Object.entries(FRAMEWORKS))('%s', (_name, create) => {
  async function setUp(judges = { desk: [paidJudge] }) {
    const tracing = startTracing();
    const { runner, ask = (text) => text, usd = 0.00035 } = await create();
    return { tracing, ask, usd, graph: new ManagedAgentGraph(runner, { judges }) };
  }

  test("gives the answer, and a request whose score goes under the node's span with its tenant and labels", async () => {
    const { tracing, graph, ask } = await setUp();
    const result = await withOrg('globex', () => withLabels({ prompt: 'v2' }, () => graph.run(ask('question-1'))));
    expect(result).toMatchObject({ output: 'answer-1', status: 'succeeded', raw: expect.anything() });
    expect(result.evalRequests).toMatchObject([
      { nodeKey: 'desk', input: expect.stringContaining('question-1'), output: 'answer-1' },
    ]);
    expect(await result.evaluations).toEqual([{ judgeKey: 'exact', nodeKey: 'desk', success: true, score: 1 }]);

    const spans = await tracing.exported();
    const parentId = spans.find(({ name }) => name === 'evaluate exact').parentSpanContext.spanId;
    expect(parentId).toBe(result.evalRequests[0].spanId);
    expect(spans.find((span) => span.spanContext().spanId === parentId).name).toMatch(/ desk$/);
    expect(new Set(tracing.events.map((event) => `${event.org_id} ${event.labels?.prompt}`))).toEqual(
      new Set(['globex v2']),
    );
    expect(textOf(spans)).not.toMatch(/question-1|answer-1/);
    expect(tracing.problems).toEqual([]);
  });

  test('gives no request about a node without a judge', async () => {
    const { graph, ask } = await setUp({});
    expect(await graph.run(ask('question-1'))).toMatchObject({ output: 'answer-1', evalRequests: [] });
  });

  test('rejects if the run fails', async () => {
    const { graph, ask } = await setUp();
    await expect(graph.run(ask('question-bad'))).rejects.toThrow(/Refused|failure/);
  });

  test("keeps an experiment's cases apart, with one run for each and the judge's spend beside the agent's", async () => {
    const { tracing, graph, ask, usd } = await setUp();
    const cases = ['1', 'bad', '2'].map((id) => ({ id, input: ask(`question-${id}`), expected: 'answer-1' }));
    const { cases: results, summary } = await runExperiment(graph, cases, { name: 'trial' });
    expect(results).toMatchObject([
      { id: '1', output: 'answer-1', scores: [{ score: 1 }], costUsd: usd, judgeCostUsd: 0.0025 },
      { id: 'bad', status: 'failed', error: expect.any(Error), scores: [] },
      { id: '2', output: 'answer-2', scores: [{ score: 0 }], costUsd: usd, judgeCostUsd: 0.0025 },
    ]);
    expect(summary).toMatchObject({ cases: 3, failed: 1, judgeCostUsd: 0.005, scores: [{ mean: 1 / 3, scored: 2 }] });
    const runs = (await tracing.exported())
      .filter(({ attributes }) => attributes['spanledger.kind'] === 'run')
      .map(
        ({ attributes: all }) =>
          `${all['spanledger.label.experiment']} ${all['spanledger.label.case']} ${all['spanledger.run_status']}`,
      );
    expect(runs.sort()).toEqual(['trial 1 succeeded', 'trial 2 succeeded', 'trial bad failed']);
  });
});
