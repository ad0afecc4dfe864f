import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { traceFetch } from '../../../src/adapters/providers/index.js';
import { createRecorder, withLabels, withOrg } from '../../../src/index.js';
import { httpReply, REPLY_TEXT, streamEvents } from '../../support/replies.js';
import { pathsOf, startTracing, textOf } from '../../support/tracing.js';
import {
  anthropic,
  CHAT_INIT,
  CHAT_URL,
  calls,
  chatRow,
  claudeRow,
  dollars,
  drain,
  eventText,
  MESSAGES,
  openAi,
  piecemeal,
  traced,
} from './helpers.js';

const ASK = { model: 'gpt-5', messages: MESSAGES };
const ok = () => httpReply(chatRow());

test.each([false, true])(
  'a streamed call has its facts, and its messages only with content on (%s)',
  async (captureContent) => {
    const tracing = startTracing({ captureContent });
    const client = openAi(() => httpReply(chatRow(), { stream: true }));
    await drain(await client.chat.completions.create({ ...ASK, stream: true, temperature: 0.5 }));
    const spans = await tracing.exported();
    expect(spans.map(({ attributes }) => attributes)).toMatchObject([
      {
        'gen_ai.provider.name': 'openai',
        'server.address': 'api.openai.com',
        'gen_ai.request.temperature': 0.5,
        'gen_ai.response.id': expect.stringMatching(/^reply_/),
        'gen_ai.response.finish_reasons': ['stop'],
        'gen_ai.response.time_to_first_chunk': expect.any(Number),
      },
    ]);
    expect([REPLY_TEXT, 'Hi'].map((text) => textOf(spans).includes(text))).toEqual([captureContent, captureContent]);
  },
);

test("a stream's text is whole, whichever of its events are plain", async () => {
  const tracing = startTracing({ captureContent: true });
  const texts = ['First', ' plain', ' "quoted"\n', '', ' ünï 🙂', ' back\\', '"},"finish_reason":null}]', ' last'];
  const chunk = (index, content) => ({ id: 'r', choices: [{ index, delta: { content }, finish_reason: null }] });
  const events = texts.flatMap((text) => [chunk(0, text), chunk(1, 'x')]);
  await drain(await openAi(() => piecemeal(events.map(eventText))).chat.completions.create({ ...ASK, stream: true }));
  const said = calls(tracing)[0].output_message.map(({ parts }) => parts[0].content);
  expect(said).toEqual([texts.join(''), 'x'.repeat(texts.length)]);
});

test('a stream belongs to the tenant, labels and agent that asked for it, wherever it is read', async () => {
  const tracing = startTracing();
  const ask = () =>
    openAi(() => httpReply(chatRow(), { stream: true })).chat.completions.create({ ...ASK, stream: true });
  const agent = () => createRecorder({ framework: 'own' }).agent({ name: 'desk' }, ask);
  const stream = await withOrg('globex', () => withLabels({ user: 'u1' }, agent));
  await withOrg('other', () => drain(stream));
  expect(tracing.ofType('cost.record')).toMatchObject([
    { org_id: 'globex', agent_name: 'desk', labels: { user: 'u1' } },
  ]);
  expect(pathsOf(await tracing.exported())).toContain('invoke_agent desk > chat gpt-5');
});

test('each attempt is a call, and only the answered one has a cost', async () => {
  const tracing = startTracing();
  const replies = [Response.json({}, { status: 429, headers: { 'retry-after-ms': '1' } }), ok()];
  await openAi(() => replies.shift(), { maxRetries: 1 }).chat.completions.create(ASK);
  expect((await tracing.exported()).map(({ attributes }) => attributes['error.type'])).toEqual(['429', undefined]);
  expect(dollars(tracing)).toEqual([0.0225]);
});

test.each([
  ['breaks', new TypeError('terminated'), Infinity, 'failed'],
  ['stops short', undefined, Infinity, 'incomplete'],
  ['is left', undefined, 1, 'cancelled'],
])('a stream that %s is a call with the tokens seen', async (_, error, wanted, status) => {
  const tracing = startTracing();
  const pieces = streamEvents(claudeRow({ input_tokens: 150_000, output_tokens: 900 }))
    .slice(0, 3)
    .map(eventText);
  const client = anthropic(() => piecemeal(pieces, { error }), { openTelemetry: false });
  const stream = await client.messages.create({ ...ASK, model: 'claude-sonnet-4-5', max_tokens: 10, stream: true });
  const read = async () => {
    let count = 0;
    for await (const _event of stream) if (++count === wanted) break;
  };
  expect(await read().catch(({ cause }) => cause)).toBe(error);
  expect((await tracing.exported()).map(({ attributes }) => attributes)).toMatchObject([
    {
      'spanledger.run_status': status,
      'gen_ai.usage.input_tokens': 150_000,
      'spanledger.estimate_usd': expect.closeTo(0.45, 3),
    },
  ]);
  expect(dollars(tracing)).toEqual(['unavailable']);
});

test('a reply that nobody reads shows as a call, and is billed if it is read after all', async () => {
  const tracing = startTracing({ runIdleTimeoutMillis: 20 });
  const response = await traced(ok)(CHAT_URL, CHAT_INIT);
  await vi.waitFor(() => expect(calls(tracing)).toHaveLength(1));
  expect(dollars(tracing)).toEqual([]);
  await response.json();
  expect([calls(tracing).length, dollars(tracing)]).toEqual([1, [0.0225]]);
});

test.each([
  ['text/html', '<h1>Sign in, SECRET</h1>'],
  ['application/json', '{"id":'],
  ['application/json', '[1]'],
  ['text/event-stream', 'data: {SECRET\n\n'],
  ['application/vnd.amazon.eventstream', 'This is not a frame at all'],
])('an unreadable reply (%s %s) is reported once, and each is a call without usage', async (type, body) => {
  const tracing = startTracing();
  const fetch = traced(() => new Response(body, { headers: { 'content-type': type } }));
  for (const _ of [1, 2]) expect(await (await fetch(CHAT_URL, CHAT_INIT)).text()).toBe(body);
  expect([calls(tracing).length, dollars(tracing)]).toEqual([2, []]);
  expect(tracing.problems.map(({ kind, cause }) => [kind, cause])).toEqual([['reply_unreadable', undefined]]);
});

test('wrapping twice counts once, with or without a context manager', async () => {
  const tracing = startTracing({}, { contextManager: null });
  await openAi(null, { fetch: traceFetch(traced(ok)) }).chat.completions.create(ASK);
  expect([calls(tracing).length, dollars(tracing)]).toEqual([1, [0.0225]]);
});

test('a wrapper between two traced fetches may redirect and repeat the request', async () => {
  const tracing = startTracing();
  const inner = traced(ok);
  const fetch = traceFetch(async (_url, init) => {
    await nextTurn();
    await (await inner(CHAT_URL, init)).json();
    return inner(CHAT_URL, init);
  });
  await openAi(null, { fetch, baseURL: 'https://llm.example.com' }).chat.completions.create(ASK);
  expect([calls(tracing).length, dollars(tracing)]).toEqual([2, [0.0225, 0.0225]]);
});

test('five equal calls with one response id are five calls', async () => {
  const tracing = startTracing();
  const body = await ok().json();
  const client = openAi(() => Response.json(body));
  await Promise.all(Array.from({ length: 5 }, () => client.chat.completions.create(ASK)));
  expect(dollars(tracing)).toEqual(Array(5).fill(0.0225));
});
