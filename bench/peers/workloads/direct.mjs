import OpenAI from 'openai';
import { replay, replayEventByEvent, scenario, tokensOf } from '../text.mjs';

/** Each contender gives the `fetch` for the client. There is no listener to install, so the floor is the untraced client. */
export const contenders = {
  untraced: (fetch) => fetch,
  floor: (fetch) => fetch,
  spanledger: async (fetch) => (await import('spanledger/providers')).traceFetch(fetch),
  OpenInference: async (fetch) => {
    const { OpenAIInstrumentation } = await import('@arizeai/openinference-instrumentation-openai');
    new OpenAIInstrumentation().manuallyInstrument(OpenAI);
    return fetch;
  },
};

const HEAD = { created: 1, model: 'gpt-4o-2024-08-06', service_tier: 'default' };
const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };

function eventsOf(answer) {
  const chunk = (choices) => ({ id: 'REPLY_ID', object: 'chat.completion.chunk', ...HEAD, choices, usage: null });
  return [
    ...tokensOf(answer).map((content) => chunk([{ index: 0, delta: { content }, finish_reason: null }])),
    chunk([{ index: 0, delta: {}, finish_reason: 'stop' }]),
    { ...chunk([]), usage },
  ];
}

/** One Chat Completions call, with no framework. */
export async function prepare(size, contender) {
  const { messages, answer, streamed } = scenario(size);
  const choices = [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: answer } }];
  const scripted = streamed
    ? replayEventByEvent(eventsOf(answer))
    : replay([{ object: 'chat.completion', ...HEAD, choices, usage }]);
  const fetch = await contenders[contender](scripted);
  // The scripted fetch sends nothing. The host is there to be priced.
  const client = new OpenAI({ apiKey: 'dummy', baseURL: 'https://api.openai.com/v1', fetch });
  const request = {
    model: 'gpt-4o',
    messages,
    ...(streamed && { stream: true, stream_options: { include_usage: true } }),
  };
  async function run() {
    const reply = await client.chat.completions.create(request);
    if (!streamed) return reply.choices[0].message.content;
    let text = '';
    for await (const { choices } of reply) text += choices[0]?.delta.content ?? '';
    return text;
  }
  return { calls: 1, answer, run };
}
