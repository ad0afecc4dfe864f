import { toFile } from 'openai';
import { expect, test } from 'vitest';
import { withOrg } from '../../../src/index.js';
import { startTracing } from '../../support/tracing.js';
import { calls, dollars, drain, eventText, openAi, piecemeal, traced } from './helpers.js';

const json = (body) => () => Response.json(body);
const typed = (type, body) => () => new Response(body, { headers: { 'content-type': type } });
const events = (list) => () => piecemeal(list.map(eventText));
const transcribe = (model, more) => async (client) =>
  client.audio.transcriptions.create({ model, file: await toFile(Buffer.from('RIFF'), 'a.wav'), ...more });
const speak = (model) => async (client) =>
  (await client.audio.speech.create({ model, voice: 'alloy', input: 'Hello 🙂' })).arrayBuffer();
const draw = (model, more) => (client) => client.images.generate({ model, prompt: 'A cat', ...more });

const DRAWN = { input_tokens: 100, output_tokens: 1000, input_tokens_details: { text_tokens: 100, image_tokens: 0 } };
const HEARD = { input_tokens: 1000, output_tokens: 100, input_token_details: { audio_tokens: 1000, text_tokens: 0 } };
const DONE = { type: 'image_generation.completed', usage: DRAWN };
const streamed = (ask) => async (client) => drain(await ask(client));

// Per million tokens: gpt-image-1.5 is $5 of text in and $32 of image out; gpt-4o-transcribe $6 of audio in and $10 out.
// whisper-1 is $0.006 a minute.
test.each([
  ['gpt-image-1.5', draw, json({ data: [], usage: DRAWN }), [0.0325]],
  ['gpt-image-1.5', (model) => streamed(draw(model, { stream: true })), events([DONE]), [0.0325]],
  ['gpt-image-1.5', (model) => streamed(draw(model, { stream: true })), events([DONE, DONE]), ['unavailable']],
  ['dall-e-3', draw, json({ data: [] }), []],
  ['gpt-4o-transcribe', transcribe, json({ text: 'Hi', usage: HEARD }), [0.007]],
  ['whisper-1', transcribe, json({ text: 'Hi', usage: { type: 'duration', seconds: 120 } }), [0.012]],
  ['whisper-1', (model) => transcribe(model, { response_format: 'text' }), typed('text/plain', 'Hi'), []],
  ['gpt-4o-mini-tts', speak, typed('audio/mpeg', 'ID3'), ['unavailable']],
  ['tts-1', speak, typed('audio/mpeg', 'ID3'), [0.000105]],
  ['sora-2', (model) => (client) => client.videos.create({ model, prompt: 'A cat' }), json({ id: 'v1' }), []],
])('%s is a call (%#)', async (model, ask, respond, usd) => {
  const tracing = startTracing({ prices: { 'tts-1': { per1mCharacters: 15 } } });
  await ask(model)(openAi(respond));
  expect(calls(tracing).map((call) => call.model.name)).toEqual([model]);
  expect(tracing.ofType('model.invoke')[0].metadata.run_status).toBeUndefined();
  expect(dollars(tracing)).toEqual(usd);
  expect(tracing.problems).toEqual([]);
});

test('a batch is a call without usage', async () => {
  const tracing = startTracing();
  const batch = { input_file_id: 'f1', endpoint: '/v1/responses', completion_window: '24h' };
  await openAi(json({ id: 'b1' })).batches.create(batch);
  expect([calls(tracing).length, dollars(tracing)]).toEqual([1, []]);
});

const response = (id, status, usage = null) => ({ id, object: 'response', model: 'gpt-5', output: [], status, usage });
const USED = { input_tokens: 10_000, output_tokens: 1000 };
const BACKGROUND = { model: 'gpt-5', input: 'Hi', background: true };

test("a background response's retrieval brings its usage once, for the tenant that asked", async () => {
  const tracing = startTracing();
  const done = response('r1', 'completed', USED);
  const replies = [response('r1', 'queued'), response('r1', 'in_progress'), done, done, done];
  const client = openAi(() => Response.json(replies.shift()));
  await withOrg('globex', () => client.responses.create(BACKGROUND));
  await client.responses.retrieve('r1');
  expect(dollars(tracing)).toEqual([]);
  await Promise.all([client.responses.retrieve('r1'), client.responses.retrieve('r1')]);
  await client.responses.retrieve('r1');
  expect(tracing.events.map((event) => [event.event_type, event.org_id])).toEqual([
    ['model.invoke', 'globex'],
    ['cost.record', 'globex'],
  ]);
  expect(dollars(tracing)).toEqual([0.0225]);
  expect(tracing.problems).toEqual([]);
});

test('so does the resuming of a background stream that was left', async () => {
  const tracing = startTracing();
  const created = { type: 'response.created', response: response('r2', 'queued') };
  const replies = [[created, created], [{ type: 'response.completed', response: response('r2', 'completed', USED) }]];
  const client = openAi(() => events(replies.shift())());
  for await (const _ of await client.responses.create({ ...BACKGROUND, stream: true })) break;
  await drain(await client.responses.retrieve('r2', { stream: true }));
  expect([calls(tracing).length, dollars(tracing)]).toEqual([1, [0.0225]]);
});

test('a decision is a call with an estimate', async () => {
  const tracing = startTracing();
  await openAi(json({ model: 'gpt-5', usage: USED })).post('/decisions', { body: { model: 'gpt-5', input: 'Hi' } });
  expect(tracing.ofType('cost.record').map(({ metadata }) => metadata.estimate_usd)).toEqual([0.0225]);
});

const INTERACTION = { id: 'i1', model: 'gemini-2.5-pro', status: 'in_progress' };
const THOUGHT = { total_input_tokens: 1000, total_output_tokens: 100, total_thought_tokens: 2000, total_tokens: 3100 };
const ENDED = { id: 'i1', status: 'completed', usage: THOUGHT };

test.each([
  ['whole', json({ ...INTERACTION, ...ENDED }), 0.02225],
  ['streamed', events([{ interaction: INTERACTION }, { interaction: ENDED }]), 0.02225],
  [
    'grounded',
    json({ ...INTERACTION, ...ENDED, usage: { ...THOUGHT, grounding_tool_count: [{ count: 1 }] } }),
    'unavailable',
  ],
])("Gemini's interaction is a call (%s)", async (_, respond, usd) => {
  const tracing = startTracing();
  const url = 'https://generativelanguage.googleapis.com/v1beta/interactions';
  await (await traced(respond)(new Request(url, { method: 'POST', body: '{}' }))).text();
  expect(dollars(tracing)).toEqual([usd]);
});
