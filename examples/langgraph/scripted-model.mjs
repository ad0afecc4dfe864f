import { randomUUID } from 'node:crypto';
import { ChatOpenAI } from '@langchain/openai';

const SNAPSHOTS = { 'gpt-4o': 'gpt-4o-2024-08-06', 'gpt-4o-mini': 'gpt-4o-mini-2024-07-18' };

/**
 * A real ChatOpenAI whose HTTP replies are scripted. `reply(body, signal)` gets the request and returns a `Response`,
 * or `{ text?, calls?: [name, args][], usage? }`, which is sent whole or streamed, as the request asks.
 */
export function scriptedModel(reply, fields = {}) {
  const fetch = async (_url, { body, signal }) => {
    const request = JSON.parse(body);
    const answer = await reply(request, signal);
    return answer instanceof Response ? answer : completion(request, answer);
  };
  return new ChatOpenAI({
    model: 'gpt-4o',
    apiKey: 'unused',
    maxRetries: 0,
    ...fields,
    configuration: { baseURL: 'https://api.openai.com/v1', fetch, ...fields.configuration },
  });
}

function completion({ model, messages, stream }, { text = '', calls, usage = tokens(100, 10) }) {
  const toolCalls = calls?.map(([name, args = {}], index) => ({
    index,
    id: `call_${messages.length}_${index}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));
  const message = { role: 'assistant', content: text, tool_calls: toolCalls };
  const head = { id: `chatcmpl-${randomUUID()}`, model: SNAPSHOTS[model] ?? model, created: 0 };
  const choice = { index: 0, finish_reason: calls ? 'tool_calls' : 'stop' };
  if (!stream) return Response.json({ ...head, choices: [{ ...choice, message }], usage });
  const chunks = [{ choices: [{ ...choice, delta: message }] }, { choices: [], usage }];
  const events = [...chunks.map((chunk) => JSON.stringify({ ...head, ...chunk })), '[DONE]'];
  return new Response(events.map((data) => `data: ${data}\n\n`).join(''), {
    headers: { 'content-type': 'text/event-stream' },
  });
}

export function tokens(input, output, cached = 0) {
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
  };
}
