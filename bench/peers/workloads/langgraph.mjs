import { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import * as callbackManagerModule from '@langchain/core/callbacks/manager';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import { replay, replayStreams, scenario, tokensOf } from '../text.mjs';

class IdleHandler extends BaseCallbackHandler {
  name = 'idle';
  awaitHandlers = true;
  handleChainStart() {}
  handleChainEnd() {}
  handleChatModelStart() {}
  handleLLMEnd() {}
  handleToolStart() {}
  handleToolEnd() {}
}

/** Each contender installs itself, and returns its handler if it works by one. */
export const contenders = {
  untraced: () => {},
  floor: () => new IdleHandler(),
  spanledger: async () => new (await import('spanledger/langgraph')).LangGraphHandler(),
  OpenInference: async () => {
    const { LangChainInstrumentation } = await import('@arizeai/openinference-instrumentation-langchain');
    new LangChainInstrumentation().manuallyInstrument(callbackManagerModule);
  },
  OpenLLMetry: async () => {
    const { LangChainInstrumentation } = await import('@traceloop/instrumentation-langchain');
    new LangChainInstrumentation().manuallyInstrument({ callbackManagerModule });
  },
  Langfuse: async () => new (await import('@langfuse/langchain')).CallbackHandler(),
};

function chunksOf({ model, usage, choices: [{ message, finish_reason }] }) {
  const chunk = (fields) => ({ id: 'REPLY_ID', object: 'chat.completion.chunk', model, ...fields });
  const delta = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
  return [
    delta({ role: 'assistant', tool_calls: message.tool_calls?.map((call) => ({ index: 0, ...call })) }),
    ...(message.content ? tokensOf(message.content) : []).map((content) => delta({ content })),
    delta({}, finish_reason),
    chunk({ choices: [], usage }),
  ];
}

export async function prepare(size, contender) {
  const handler = await contenders[contender]();
  const { messages, results, answer, streamed } = scenario(size);
  const reply = (message, finish_reason) => ({
    object: 'chat.completion',
    model: 'gpt-4o-2024-08-06',
    choices: [{ index: 0, finish_reason, message: { role: 'assistant', ...message } }],
    usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 },
  });
  const call = (index) => ({
    id: `call_${index}`,
    type: 'function',
    function: { name: 'lookup', arguments: JSON.stringify({ index }) },
  });
  const replies = [
    ...results.map((_, index) => reply({ content: null, tool_calls: [call(index)] }, 'tool_calls')),
    reply({ content: answer }, 'stop'),
  ];
  const fetch = streamed ? replayStreams(replies.map(chunksOf)) : replay(replies);
  const agent = createAgent({
    name: 'support',
    systemPrompt: 'Answer questions about orders with the lookup tool.',
    model: new ChatOpenAI({
      model: 'gpt-4o',
      apiKey: 'dummy',
      configuration: { baseURL: 'https://api.openai.com/v1', fetch },
    }),
    tools: [
      tool(({ index }) => results[index], {
        name: 'lookup',
        description: 'Finds an order.',
        schema: z.object({ index: z.number() }),
      }),
    ],
  });
  const config = { recursionLimit: 50, ...(handler && { callbacks: [handler] }) };
  async function run() {
    if (!streamed) return (await agent.invoke({ messages }, config)).messages.at(-1).content;
    let text = '';
    for await (const [chunk] of await agent.stream({ messages }, { ...config, streamMode: 'messages' }))
      if (chunk.type === 'ai') text += chunk.content;
    return text;
  }
  return { calls: 2 * results.length + 1, answer, run };
}
