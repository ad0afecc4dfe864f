// One run of each source. Each makes a model call with the given tokens, then ends as told: 'ok', 'fail' or 'abandon'.
import { HttpAgent } from '@ag-ui/client';
import { InvokeAgentCommand } from '@aws-sdk/client-bedrock-agent-runtime';
import { END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { Agent, OpenAIChatCompletionsModel, run, tool } from '@openai/agents';
import OpenAI from 'openai';
import { createRecorder } from 'spanledger';
import { AgentRuntime } from 'spanledger/ag-ui';
import { instrumentBedrock } from 'spanledger/bedrock';
import { instrumentLangGraph } from 'spanledger/langgraph';
import { instrumentOpenAIAgents } from 'spanledger/openai-agents';
import { z } from 'zod';
import { AgentScript, chunk, scriptedClient, streamOf } from '../../examples/bedrock/scripted-service.mjs';
import { scriptedModel, tokens } from '../../examples/langgraph/scripted-model.mjs';

/** What a scripted model reads back from the prompt, so that concurrent runs need share nothing. */
const scriptOf = (messages) => JSON.parse(messages.find(({ role }) => role === 'user').content);
const finish = (ending) => (ending === 'ok' ? 'Done' : Promise.reject(new Error('Scripted failure')));

const PROMPT = 'word '.repeat(20_000);
const recorder = createRecorder({ framework: 'soak' });
async function manual({ inputTokens, outputTokens, ending }) {
  const agent = recorder.startAgent({ name: 'loop', input: 'Hello' });
  agent.modelCall({ model: 'gpt-4o', usage: { inputTokens, outputTokens }, input: PROMPT, output: 'Hi' });
  if (ending !== 'abandon') agent.end(ending === 'ok' ? { output: 'Hi' } : { error: new Error('Scripted failure') });
}

const bedrockClient = instrumentBedrock(
  scriptedClient(({ body }) => {
    const { inputTokens, outputTokens, ending } = JSON.parse(JSON.parse(new TextDecoder().decode(body)).inputText);
    const call = new AgentScript('SOAKAGENT1').model({
      model: 'gpt-4o-on-bedrock',
      tokens: [inputTokens, outputTokens],
    });
    return streamOf([
      ...call,
      chunk('Hi'),
      ending === 'fail' ? { throttlingException: { message: 'Scripted failure' } } : chunk('!'),
    ]);
  }),
);
async function bedrock(script) {
  const input = { agentId: 'SOAKAGENT1', agentAliasId: 'LIVE', sessionId: 's', inputText: JSON.stringify(script) };
  const { completion } = await bedrockClient.send(new InvokeAgentCommand(input));
  if (script.ending === 'abandon') await completion[Symbol.asyncIterator]().next();
  else for await (const _event of completion);
}

instrumentOpenAIAgents();
async function chatCompletion(_url, { body }) {
  const { inputTokens, outputTokens, ending } = scriptOf(JSON.parse(body).messages);
  const call = { id: 'call_1', type: 'function', function: { name: 'finish', arguments: JSON.stringify({ ending }) } };
  const choices = [
    { index: 0, finish_reason: 'tool_calls', message: { role: 'assistant', content: null, tool_calls: [call] } },
  ];
  return Response.json({ id: crypto.randomUUID(), model: 'gpt-4o', choices, usage: tokens(inputTokens, outputTokens) });
}
const openAiAgent = new Agent({
  name: 'desk',
  toolUseBehavior: 'stop_on_first_tool',
  model: new OpenAIChatCompletionsModel(
    new OpenAI({ apiKey: 'dummy', baseURL: 'https://api.openai.com/v1', fetch: chatCompletion }),
    'gpt-4o',
  ),
  tools: [
    tool({
      name: 'finish',
      description: 'Ends the run.',
      parameters: z.object({ ending: z.string() }),
      errorFunction: null,
      execute: (_input, { context }) => stall(context),
    }),
  ],
});
/** An abandoned run never ends, so its caller is released here. */
function stall({ ending, release }) {
  return ending === 'abandon' ? new Promise(() => release()) : finish(ending);
}
const untilStalled = (script, start) =>
  new Promise((release, reject) => start({ ...script, release }).then(release, reject));
const openAiAgents = (script) =>
  untilStalled(script, (context) => run(openAiAgent, JSON.stringify(script), { context }));

const chatModel = scriptedModel(({ messages }) => ({
  text: 'Hi',
  usage: tokens(scriptOf(messages).inputTokens, scriptOf(messages).outputTokens),
}));
const graph = instrumentLangGraph(
  new StateGraph(MessagesAnnotation)
    .addNode('ask', async ({ messages }) => ({ messages: [await chatModel.invoke(messages)] }))
    .addNode('finish', async (_state, { configurable }) => ({ messages: [await stall(configurable.script)] }))
    .addEdge(START, 'ask')
    .addEdge('ask', 'finish')
    .addEdge('finish', END)
    .compile(),
);
const langGraph = (script) =>
  untilStalled(script, (context) =>
    graph.invoke({ messages: [JSON.stringify(script)] }, { configurable: { script: context } }),
  );

const runtime = new AgentRuntime();
async function agUi({ inputTokens, outputTokens, ending }) {
  const ids = { threadId: crypto.randomUUID(), runId: 'r' };
  const usage = [{ provider: 'openai', model: 'gpt-4o', inputTokens, outputTokens }];
  const events = [
    { type: 'RUN_STARTED', ...ids },
    { type: 'STATE_SNAPSHOT', snapshot: { inputTokens } },
    ending === 'fail'
      ? { type: 'RUN_ERROR', message: 'Scripted failure', usage }
      : { type: 'RUN_FINISHED', ...ids, usage },
  ];
  const stream = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
  const fetch = async () => new Response(stream, { headers: { 'content-type': 'text/event-stream' } });
  const agent = new HttpAgent({ url: 'http://127.0.0.1/scripted', threadId: ids.threadId, fetch });
  const detach = runtime.attach(agent);
  await agent.runAgent({ runId: ids.runId });
  detach();
  runtime.closeThread(ids);
}

/** Twenty slots, so that each source's share is its count. */
export const MIX = [
  [manual, 12],
  [bedrock, 3],
  [openAiAgents, 2],
  [langGraph, 2],
  [agUi, 1],
].flatMap(([source, count]) => Array(count).fill(source));
