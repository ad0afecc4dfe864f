import { OpenAIChatCompletionsModel, OpenAIResponsesModel } from '@openai/agents';
import OpenAI from 'openai';

let serial = 0;

/**
 * A `fetch` that answers the Responses and Chat Completions APIs, streamed or not, from a script: a list of replies,
 * or a function of the request's body and its index. A reply, which may be a promise, has any of:
 * - `text`; `calls: [{ name, arguments }]`; `items`, further output items for the Responses API
 * - `usage: { input, output, cached, reasoning }`, 100 and 10 by default, or `null` for none
 * - `error` with `status` (default 400); `hang: true`, which answers only an abort
 * - `midStream()`, awaited after a stream's first text; if it throws, the connection breaks.
 * `fetch.requests` holds the bodies received.
 */
export function scriptedFetch(script) {
  const requests = [];
  async function fetch(url, { body, signal }) {
    const request = JSON.parse(body);
    const index = requests.push(request) - 1;
    const reply = await (typeof script === 'function' ? script(request, index) : script[index]);
    if (!reply) throw new Error(`The script has no reply ${index}`);
    if (reply.hang) await aborted(signal);
    signal?.throwIfAborted();
    if (reply.error) return Response.json({ error: { message: reply.error } }, { status: reply.status ?? 400 });
    const [whole, chunks] = String(url).endsWith('/responses') ? [response, responseEvents] : [completion, chatChunks];
    const answer = whole(request, reply);
    return request.stream ? eventStream(chunks(answer, reply), reply, signal) : Response.json(answer);
  }
  return Object.assign(fetch, { requests });
}

export function scriptedClient(script) {
  const fetch = scriptedFetch(script);
  const client = new OpenAI({ apiKey: 'test', baseURL: 'https://api.openai.com/v1', maxRetries: 0, fetch });
  return Object.assign(client, { requests: fetch.requests });
}

/** A real model of the Agents SDK on a scripted client. `api` is 'responses' or 'chat'. */
export function scriptedModel(script, { api = 'responses', model = 'gpt-4o' } = {}) {
  const client = scriptedClient(script);
  const Model = api === 'chat' ? OpenAIChatCompletionsModel : OpenAIResponsesModel;
  return Object.assign(new Model(client, model), { requests: client.requests });
}

function aborted(signal) {
  return new Promise((_, reject) => {
    if (signal?.aborted) reject(signal.reason);
    signal?.addEventListener('abort', () => reject(signal.reason));
  });
}

function callsOf({ calls = [] }) {
  return calls.map((call) => ({
    id: call.id ?? `call_${++serial}`,
    name: call.name,
    arguments: typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments ?? {}),
  }));
}

function usageOf({ usage }, inputName, outputName) {
  if (usage === null) return undefined;
  const { input = 100, output = 10, cached = 0, reasoning = 0 } = usage ?? {};
  return {
    [`${inputName}_tokens`]: input,
    [`${outputName}_tokens`]: output,
    total_tokens: input + output,
    [`${inputName}_tokens_details`]: { cached_tokens: cached },
    [`${outputName}_tokens_details`]: { reasoning_tokens: reasoning },
  };
}

function response({ model, instructions, temperature }, reply) {
  const status = 'completed';
  const content = [{ type: 'output_text', text: reply.text, annotations: [] }];
  const output = [
    ...(reply.items ?? []),
    ...(reply.text === undefined
      ? []
      : [{ type: 'message', id: `msg_${++serial}`, role: 'assistant', status, content }]),
    ...callsOf(reply).map(({ id, ...call }) => ({
      type: 'function_call',
      id: `fc_${id}`,
      call_id: id,
      status,
      ...call,
    })),
  ];
  const usage = usageOf(reply, 'input', 'output');
  return { id: `resp_${++serial}`, object: 'response', status, model, instructions, temperature, output, usage };
}

function responseEvents(answer, { text = '' }) {
  return [
    { type: 'response.created', response: { ...answer, status: 'in_progress', output: [], usage: null } },
    { type: 'response.output_text.delta', output_index: 0, content_index: 0, delta: text },
    { type: 'response.completed', response: answer },
  ];
}

function completion({ model }, reply) {
  const calls = callsOf(reply).map(({ id, ...call }) => ({ id, type: 'function', function: call }));
  const message = { role: 'assistant', content: reply.text ?? null, ...(calls.length > 0 && { tool_calls: calls }) };
  const choices = [{ index: 0, message, finish_reason: calls.length > 0 ? 'tool_calls' : 'stop' }];
  const usage = usageOf(reply, 'prompt', 'completion');
  return { id: `chatcmpl-${++serial}`, object: 'chat.completion', created: 1, model, choices, usage };
}

function chatChunks({ choices: [{ message, finish_reason }], usage, ...rest }) {
  const chunk = (fields) => ({ ...rest, object: 'chat.completion.chunk', ...fields });
  const delta = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
  return [
    delta({ role: 'assistant' }),
    delta({ content: message.content }),
    delta({ tool_calls: message.tool_calls?.map((call, index) => ({ index, ...call })) }, finish_reason),
    ...(usage ? [chunk({ choices: [], usage })] : []),
  ];
}

function eventStream(events, { midStream }, signal) {
  async function* bytes() {
    for (const [index, event] of events.entries()) {
      if (index === 2 && midStream) await Promise.race([midStream(), aborted(signal)]);
      yield Buffer.from(`data: ${JSON.stringify(event)}\n\n`);
    }
    yield Buffer.from('data: [DONE]\n\n');
  }
  return new Response(ReadableStream.from(bytes()), { headers: { 'content-type': 'text/event-stream' } });
}
