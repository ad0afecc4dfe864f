import * as agents from '@openai/agents';
import OpenAI from 'openai';
import { z } from 'zod';
import { replay, replayStreams, scenario, tokensOf } from '../text.mjs';

const idle = async () => {};

/** Each contender installs itself. The SDK's own upload is removed first. */
export const contenders = {
  untraced: () => agents.setTracingDisabled(true),
  floor: () =>
    agents.setTraceProcessors([
      { onTraceStart: idle, onTraceEnd: idle, onSpanStart: idle, onSpanEnd: idle, shutdown: idle, forceFlush: idle },
    ]),
  spanledger: async () => (await import('spanledger/openai-agents')).instrumentOpenAIAgents(),
  OpenInference: async () => {
    const { OpenAIAgentsInstrumentation } = await import('@arizeai/openinference-instrumentation-openai-agents');
    new OpenAIAgentsInstrumentation().manuallyInstrument(agents);
  },
};

function eventsOf(reply) {
  const response = { id: 'REPLY_ID', ...reply };
  const text = reply.output[0].content?.[0].text;
  return [
    { type: 'response.created', response: { ...response, status: 'in_progress', output: [], usage: null } },
    ...(text ? tokensOf(text) : []).map((delta) => ({
      type: 'response.output_text.delta',
      output_index: 0,
      content_index: 0,
      delta,
    })),
    { type: 'response.completed', response },
  ];
}

export async function prepare(size, contender) {
  agents.setTraceProcessors([]);
  await contenders[contender]();
  const { messages, results, answer, streamed } = scenario(size);
  const reply = (item) => ({
    object: 'response',
    model: 'gpt-4o-2024-08-06',
    status: 'completed',
    output: [item],
    usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 },
  });
  const replies = [
    ...results.map((_, index) =>
      reply({
        type: 'function_call',
        id: `fc_${index}`,
        call_id: `call_${index}`,
        name: 'lookup',
        arguments: JSON.stringify({ index }),
        status: 'completed',
      }),
    ),
    reply({
      type: 'message',
      id: 'msg',
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text: answer, annotations: [] }],
    }),
  ];
  const fetch = streamed ? replayStreams(replies.map(eventsOf)) : replay(replies);
  const agent = new agents.Agent({
    name: 'support',
    instructions: 'Answer questions about orders with the lookup tool.',
    model: new agents.OpenAIResponsesModel(
      new OpenAI({ apiKey: 'dummy', baseURL: 'https://api.openai.com/v1', fetch }),
      'gpt-4o',
    ),
    tools: [
      agents.tool({
        name: 'lookup',
        description: 'Finds an order.',
        parameters: z.object({ index: z.number() }),
        execute: ({ index }) => results[index],
      }),
    ],
  });
  const input = messages.map(({ role, content }) =>
    role === 'user' ? agents.user(content) : agents.assistant(content),
  );
  const runner = new agents.Runner();
  async function run() {
    const result = await runner.run(agent, input, { maxTurns: 20, stream: streamed });
    if (!streamed) return result.finalOutput;
    let text = '';
    for await (const delta of result.toTextStream()) text += delta;
    await result.completed;
    return text;
  }
  return { calls: 2 * results.length + 1, answer, run };
}
