import { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import * as callbackManagerModule from '@langchain/core/callbacks/manager';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import { replay, scenario } from '../text.mjs';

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

export async function prepare(size, contender) {
  const handler = await contenders[contender]();
  const { messages, results, answer } = scenario(size);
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
  const fetch = replay([
    ...results.map((_, index) => reply({ content: null, tool_calls: [call(index)] }, 'tool_calls')),
    reply({ content: answer }, 'stop'),
  ]);
  const agent = createAgent({
    name: 'support',
    systemPrompt: 'Answer questions about orders with the lookup tool.',
    model: new ChatOpenAI({
      model: 'gpt-4o',
      apiKey: 'dummy',
      configuration: { baseURL: 'http://127.0.0.1/v1', fetch },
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
  return {
    calls: 2 * results.length + 1,
    answer,
    run: async () => (await agent.invoke({ messages }, config)).messages.at(-1).content,
  };
}
