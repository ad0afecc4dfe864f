import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { traceFetch } from '../../../src/adapters/providers/index.js';
import { httpReply, streamEvents, wholeReply } from '../../support/replies.js';
import { startTracing, textOf } from '../../support/tracing.js';
import {
  CHAT_INIT,
  CHAT_URL,
  calls,
  chatRow,
  claudeRow,
  dollars,
  drain,
  eventText,
  piecemeal,
  serve,
  traced,
} from './helpers.js';

const decoded = async (stream) => Buffer.concat(await drain(stream)).toString();
async function readAll(reader, view = () => undefined) {
  const chunks = [];
  for (let step = await reader.read(view()); !step.done; step = await reader.read(view())) chunks.push(step.value);
  return Buffer.concat(chunks).toString();
}

const READINGS = {
  text: (response) => response.text(),
  arrayBuffer: async (response) => Buffer.from(await response.arrayBuffer()).toString(),
  blob: async (response) => (await response.blob()).text(),
  'a loop': (response) => decoded(response.body),
  'a reader': (response) => readAll(response.body.getReader()),
  'a BYOB reader': (response) => readAll(response.body.getReader({ mode: 'byob' }), () => new Uint8Array(7)),
  'a pipe': async (response) => (await drain(response.body.pipeThrough(new TextDecoderStream()))).join(''),
  'a tee': async (response) => (await Promise.all(response.body.tee().map(decoded)))[1],
  'a Node stream': (response) => text(Readable.fromWeb(response.body)),
  'a new Response': (response) => new Response(response.body, response).text(),
  'text after a look at the body': (response) => response.body && response.text(),
  'it and its clone': async (response) => (await Promise.all([response.clone().text(), decoded(response.body)]))[1],
  'only its clone': (response) => {
    const clone = response.body && response.clone();
    response.body.cancel();
    return decoded(clone.body);
  },
};

test.each(Object.keys(READINGS).flatMap((way) => [false, true].map((stream) => [way, stream])))(
  'a real reply read by %s (streamed: %s) is unchanged, and counts once',
  async (way, stream) => {
    const tracing = startTracing();
    const reply = httpReply(chatRow(), { stream });
    const body = await reply.text();
    const origin = await serve((_, response) => response.writeHead(200, Object.fromEntries(reply.headers)).end(body));
    const response = await traceFetch(undefined, { provider: 'openai' })(`${origin}/v1/chat/completions`, CHAT_INIT);
    expect(await READINGS[way](response)).toBe(body);
    await nextTurn();
    expect([calls(tracing).length, dollars(tracing), tracing.problems]).toEqual([1, [0.0225], []]);
  },
);

test("the caller gets fetch's own response, and fetch the caller's own arguments", async () => {
  const tracing = startTracing({ captureContent: true });
  const origin = await serve((request, response) => {
    if (request.url.startsWith('/v1')) response.writeHead(307, { location: '/moved' }).end();
    else response.setHeader('x-secret', 'SECRET').end(JSON.stringify(wholeReply(chatRow())));
  });
  const args = [
    `${origin}/v1/chat/completions?key=SECRET`,
    Object.freeze({ ...CHAT_INIT, headers: { authorization: 'SECRET' } }),
  ];
  let original = null;
  const response = await traced(async (...given) => {
    expect(given[1]).toBe(args[1]);
    original = await fetch(...given);
    return original;
  })(...args);
  expect(response).toBe(original);
  for (const copy of [response.clone(), response]) {
    expect([copy.url, copy.redirected, copy.type, copy.bodyUsed]).toEqual([`${origin}/moved`, true, 'basic', false]);
    expect((await copy.json()).model).toBe('gpt-5');
  }
  await expect(response.json()).rejects.toThrow(TypeError);
  expect(calls(tracing)).toHaveLength(1);
  expect(textOf(await tracing.exported())).not.toContain('SECRET');
});

test('nothing is read ahead, and a cancel reaches the source', async () => {
  const tracing = startTracing();
  const source = piecemeal(streamEvents(claudeRow()).map(eventText));
  const { body } = await traced(() => source)('https://api.anthropic.com/v1/messages', CHAT_INIT);
  const reader = body.getReader();
  await nextTurn();
  expect(source.seen.pulls).toBe(0);
  await reader.read();
  await nextTurn();
  await reader.cancel('enough');
  expect(source.seen).toEqual({ pulls: 1, cancelled: 'enough' });
  expect(tracing.ofType('cost.record')[0].payload.cost).toMatchObject({
    prompt_tokens: 10_000,
    api_cost_usd: 'unavailable',
  });
});

test('an abort rejects with its own reason, and ends the call even if nobody is reading', async () => {
  const tracing = startTracing();
  const origin = await serve((_, response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(': hi\n\n'),
  );
  const controller = new AbortController();
  const response = await traceFetch()(`${origin}/v1/chat/completions`, { ...CHAT_INIT, signal: controller.signal });
  const reason = new Error('stop');
  controller.abort(reason);
  expect((await tracing.exported())[0].attributes['spanledger.run_status']).toBe('cancelled');
  await expect(response.body.getReader().read()).rejects.toBe(reason);
});

test("fetch's error is passed on", async () => {
  const tracing = startTracing();
  const error = new TypeError('fetch failed');
  await expect(traced(() => Promise.reject(error))(CHAT_URL, CHAT_INIT)).rejects.toBe(error);
  expect((await tracing.exported())[0].attributes['error.type']).toBe('TypeError');
});

test.each([
  ['https://api.openai.com/v1/models', undefined],
  [CHAT_URL, { method: 'GET' }],
  ['https://api.openai.com/v1/threads/t1/messages', CHAT_INIT],
  ['https://api.anthropic.com/v1/messages/count_tokens', CHAT_INIT],
  ['https://chat.example.com/v1/messages', { method: 'POST', body: '{"text":"Hi"}' }],
  ['not a URL', CHAT_INIT],
])('%s is passed through', async (url, init) => {
  const tracing = startTracing();
  const sent = Promise.resolve(Response.json({}));
  expect(traceFetch(() => sent)(url, init)).toBe(sent);
  await tracing.processor.shutdown();
  expect([tracing.events, tracing.problems]).toEqual([[], []]);
});

test("a Request's body is left for fetch, and the reply names the model", async () => {
  const tracing = startTracing();
  const respond = async (request) => httpReply(chatRow((await request.json()).model));
  await (await traced(respond)(new Request(CHAT_URL, CHAT_INIT))).json();
  expect(dollars(tracing)).toEqual([0.0225]);
});

test('a stream reads the same wherever its chunks are cut', async () => {
  const tracing = startTracing({ captureContent: true });
  const bodies = {
    [CHAT_URL]: [
      streamEvents(chatRow()).map(eventText).join('').replace(' there', ' thére').replaceAll('\n', '\r\n'),
      'text/event-stream',
    ],
    'https://bedrock-runtime.us-east-1.amazonaws.com/model/amazon.nova-pro-v1%3A0/converse-stream': [
      await httpReply(
        { api: 'converse', usage: { inputTokens: 10_000, outputTokens: 1000 } },
        { stream: true },
      ).arrayBuffer(),
      'application/vnd.amazon.eventstream',
    ],
  };
  const property = fc.asyncProperty(
    fc.constantFrom(...Object.keys(bodies)),
    fc.integer({ min: 1, max: 90 }),
    async (url, size) => {
      const [bytes, type] = [Buffer.from(bodies[url][0]), bodies[url][1]];
      const pieces = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      await drain((await traced(() => piecemeal(pieces, { type }))(url, CHAT_INIT)).body);
      expect(tracing.ofType('cost.record').at(-1).payload.cost.tokens).toBe(11_000);
      expect(JSON.stringify(calls(tracing).at(-1))).toMatch(/Hello th[eé]re\./);
      tracing.events.length = 0;
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

test('bad arguments throw at set-up', () => {
  expect(() => traceFetch({ provider: 'openai' })).toThrow('traceFetch(undefined, options)');
  expect(() => traceFetch(undefined, { seller: 'openai' })).toThrow('no option seller');
});
