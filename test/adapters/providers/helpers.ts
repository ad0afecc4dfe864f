import { createServer } from 'node:http';
import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { onTestFinished } from 'vitest';
import { traceFetch } from '../../../src/adapters/providers/index.js';

export const MESSAGES = [{ role: 'user', content: 'Hi' }];
export const CHAT_URL = 'https://api.openai.com/v1/chat/completions';
export const CHAT_INIT = { method: 'POST', body: JSON.stringify({ model: 'gpt-5', messages: MESSAGES }) };

export const chatRow = (model = 'gpt-5', input = 10_000, output = 1000, more = {}) => ({
  api: 'chat',
  request_model: model,
  usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output, ...more },
});
export const claudeRow = (usage = { input_tokens: 10_000, output_tokens: 1000 }) => ({
  api: 'anthropic',
  request_model: 'claude-sonnet-4-5',
  usage,
});

/** Real clients whose requests go through `traceFetch` to `respond`. */
export const openAi = (respond, options = {}) =>
  new OpenAI({
    apiKey: 'dummy',
    baseURL: 'https://api.openai.com/v1',
    maxRetries: 0,
    fetch: traced(respond),
    ...options,
  });
export const anthropic = (respond, options = {}) =>
  new Anthropic({
    apiKey: 'dummy',
    baseURL: 'https://api.anthropic.com',
    maxRetries: 0,
    fetch: traced(respond),
    ...options,
  });
export const traced = (respond, options = {}) => traceFetch(async (...args) => respond(...args), options);

export const calls = (tracing) => tracing.ofType('model.invoke').map(({ payload }) => payload);
export const dollars = (tracing) =>
  tracing.ofType('cost.record').map(({ payload: { cost } }) => {
    const usd = cost.api_cost_usd;
    return typeof usd === 'number' ? Number(usd.toFixed(10)) : usd;
  });

export const eventText = (event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;

/** A stream that gives one piece for each read, and then ends or breaks. `seen` counts what was asked of it. */
export function piecemeal(pieces, { error = undefined, type = 'text/event-stream' } = {}) {
  const seen = { pulls: 0, cancelled: undefined };
  const source = {
    pull(controller) {
      const piece = pieces[seen.pulls++];
      if (piece !== undefined) controller.enqueue(Buffer.from(piece));
      else if (error) controller.error(error);
      else controller.close();
    },
    cancel(reason) {
      seen.cancelled = reason ?? true;
    },
  };
  const body = new ReadableStream(source, { highWaterMark: 0 });
  return Object.assign(new Response(body, { headers: { 'content-type': type } }), { seen });
}

export async function drain(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

/** Serves on loopback for one test, and returns the origin. */
export async function serve(handle) {
  const server = createServer(handle);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}
