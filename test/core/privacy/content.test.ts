import { trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { shorten } from '../../../src/core/privacy/shorten.js';
import { AgentEventProcessor, createRecorder, hashContext, withOrg } from '../../../src/index.js';
import { canonicalPayloads, recordEverything } from '../../support/payloads.js';
import { startTracing, textOf } from '../../support/tracing.js';

const recorder = createRecorder({ framework: 'loop' });
const SECRET = 'zq-private';
const mask = (value) => JSON.parse(JSON.stringify(value).replaceAll(SECRET, '***'));
const HELLO = { size: 5, hash: 'sha256:2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824' };

function recordedResult(output, options = {}, providerOptions = {}) {
  const tracing = startTracing({ captureContent: true, ...options }, providerOptions);
  recorder.toolCall({ name: 't', output });
  return tracing.events[0].payload.output.result;
}

test.each([
  ['by default', {}],
  ['when redact masks it', { captureContent: true, redact: mask }],
  ['when redact answers with other shapes', { captureContent: true, redact: () => 0 }],
  ['when redact throws', { captureContent: true, redact: () => JSON.parse('{') }],
  ['when redact is asynchronous', { captureContent: true, redact: async (value) => value }],
  ['when captureContent throws', { captureContent: () => JSON.parse('{') }],
  ['when captureContent is asynchronous', { captureContent: async () => JSON.parse('{') }],
])('%s, no processor sees content and every event is still given', async (_when, options) => {
  const tracing = startTracing(options);
  await recordEverything(recorder, SECRET);
  expect(textOf([...(await tracing.exported()), ...tracing.originals()])).not.toContain(SECRET);
  expect(tracing.events).toHaveLength(9 + 13);
});

test('with content off, a message is empty and an error gives its type', async () => {
  const tracing = startTracing();
  await recordEverything(recorder, SECRET);
  expect(tracing.ofType('agent.input').map(({ payload }) => payload.content.message)).toEqual(['', '', '']);
  expect(tracing.ofType('tool.call').map(({ payload }) => payload.error)).toEqual([undefined, 'RangeError', 'Error']);
});

test('with content off, values are never read', () => {
  startTracing();
  let reads = 0;
  const spy = {
    get field() {
      return reads++;
    },
  };
  recorder.toolCall({ name: 't', input: spy, output: spy });
  recorder.modelCall({ model: 'm', input: [spy], output: spy });
  expect(reads).toBe(0);
});

test('an exception recorded on the active span is not exported by default', async () => {
  const tracing = startTracing();
  await recorder.agent({ name: 'a' }, () => trace.getActiveSpan().recordException(new RangeError(SECRET)));
  expect((await tracing.exported())[0].events[0].attributes).toEqual({ 'exception.type': 'RangeError' });
});

test('content can be on for one tenant, and redact is told which', () => {
  const seen = [];
  const redact = (value, where) => seen.push(where) && value;
  const { events } = startTracing({ captureContent: (orgId) => orgId === 'open', redact });
  for (const orgId of ['open', 'closed']) withOrg(orgId, () => recorder.toolCall({ name: 't', output: 1 }));
  expect(events.map(({ payload }) => payload.output)).toEqual([{ result: 1 }, undefined]);
  expect(seen).toEqual([{ orgId: 'open', field: 'tool_result' }]);
});

test("a redactor that edits in place leaves the application's value alone", () => {
  const { events } = startTracing({ captureContent: true, redact: (value) => Object.assign(value, { card: '***' }) });
  const context = { card: '4111' };
  recorder.handoff({ from: 'a', to: 'b', context });
  expect(context).toEqual({ card: '4111' });
  expect(events[0].payload).toMatchObject({
    handoff_context_hash: hashContext({ card: '***' }),
    context_privacy_level: 'redacted',
  });
});

test('cycles, BigInt and throwing getters become placeholders', () => {
  const shared = { n: 1 };
  const value = {
    big: 12n,
    twice: [shared, shared],
    get broken() {
      throw new Error('no');
    },
  };
  value.self = value;
  expect(recordedResult(value)).toEqual({
    big: '[BigInt 12]',
    twice: [{ n: 1 }, { n: 1 }],
    broken: '[Unreadable]',
    self: '[Circular]',
  });
});

test.each([
  [Buffer.from('hello'), { type: 'Buffer', ...HELLO }],
  [new TextEncoder().encode('hello').buffer, { type: 'ArrayBuffer', ...HELLO }],
  ['data:image/png;base64,aGVsbG8=', { type: 'image/png', ...HELLO }],
  ['data:,h%65llo', { type: 'text/plain', ...HELLO }],
  ['See ![](data:image/png;base64,aGVsbG8=).', `See ![]([image/png, 5 bytes, ${HELLO.hash}]).`],
  ['data: one, two', 'data: one, two'],
  ['data:1,2,3', 'data:1,2,3'],
])('binary data becomes type, size and hash: %s', (value, expected) => {
  expect(recordedResult([value])).toEqual([expected]);
});

test('a 10 MB data URI in a message leaves a small span', async () => {
  const tracing = startTracing({ captureContent: true });
  const url = `data:image/png;base64,${Buffer.alloc(10_000_000, 7).toString('base64')}`;
  recorder.modelCall({ model: 'm', input: [{ role: 'user', content: [{ type: 'image_url', image_url: { url } }] }] });
  expect(tracing.events[0].payload.input_messages[0].parts[0].image_url.url).toMatchObject({
    type: 'image/png',
    size: 10_000_000,
  });
  expect(textOf(await tracing.exported()).length).toBeLessThan(2000);
});

test('a value over 1 MiB is shortened, keeps its shape and says so', () => {
  const result = recordedResult({ id: 7, body: '☃'.repeat(2_000_000) });
  expect(result).toEqual({ id: 7, body: expect.stringMatching(/☃…\[shortened from 2000000 characters\]$/) });
  expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThanOrEqual(2 ** 20);
});

test("the host's attribute length limit cuts no content, hash or payload", async () => {
  const tracing = startTracing({ captureContent: true }, { spanLimits: { attributeValueLengthLimit: 60 } });
  await recordEverything(recorder, 'long '.repeat(100));
  expect(tracing.events).toHaveLength(9 + 13);
  expect(tracing.ofType('agent.handoff')[0].payload.context_privacy_level).toBe('cleartext');
  expect(JSON.stringify(tracing.ofType('tool.call')[0].payload.output)).toContain('long '.repeat(100));
  expect(tracing.problems).toEqual([]);
});

test('shortened text is always valid JSON within the limit', () => {
  const property = fc.property(
    fc.jsonValue({ stringUnit: 'binary' }),
    fc.integer({ min: 16, max: 400 }),
    (json, limit) => {
      const text = shorten([json, 'x'.repeat(limit)], limit);
      expect(JSON.stringify(JSON.parse(text))).toContain('shortened');
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(limit);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('each call records the history as it was then, however the application edits it', async () => {
  const tracing = startTracing({ captureContent: true });
  const edits = fc.sample(fc.tuple(fc.constantFrom('push', 'edit', 'shift', 'tag', 'untag'), fc.nat(), fc.string()), {
    seed: 4,
    numRuns: 200,
  });
  const history = [];
  const expected = [];
  await recorder.agent({ name: 'a' }, () => {
    for (const [edit, index, content] of edits) {
      const message = history[index % history.length];
      if (edit === 'push' || !message)
        history.push(...[1, 2].map(() => ({ role: 'user', parts: [{ type: 'text', content }] })));
      else if (edit === 'edit') message.parts[0].content = content;
      else if (edit === 'shift') history.shift();
      else if (edit === 'tag') message.name = content;
      else delete message.name;
      expected.push(structuredClone(history));
      recorder.modelCall({ model: 'm', input: history });
    }
  });
  expect(tracing.ofType('model.invoke').map(({ payload }) => payload.input_messages)).toEqual(expected);
});

test('keys and headers cannot ride along in model parameters', () => {
  const { events } = startTracing({ captureContent: true });
  const payload = canonicalPayloads('text')['model.invoke'];
  Object.assign(payload.model.parameters, { apiKey: 'sk-1', headers: { Authorization: 'Bearer 1' } });
  recorder.emit('model.invoke', payload);
  expect(events[0].payload.model.parameters).toEqual({ temperature: 0.2 });
});

test.each([
  [{}, 'hashed'],
  [{ captureContent: true, redact: mask }, 'redacted'],
])('a second processor applies its own policy to what it exports: %j', async (options, level) => {
  const exporters = [new InMemorySpanExporter(), new InMemorySpanExporter()];
  const processors = [
    new AgentEventProcessor({ orgId: 'first', captureContent: true, exporter: exporters[0] }),
    new AgentEventProcessor({ orgId: 'second', ...options, exporter: exporters[1] }),
  ];
  const events = [];
  processors[1].on('*', (event) => events.push(event));
  const tracerProvider = new NodeTracerProvider({ spanProcessors: processors });
  await recordEverything(createRecorder({ framework: 'loop', tracerProvider }), SECRET);
  await tracerProvider.forceFlush();
  expect(textOf(exporters[0].getFinishedSpans())).toContain(SECRET);
  expect(textOf(exporters[1].getFinishedSpans())).not.toContain(SECRET);
  expect(events.map((event) => event.org_id)).toEqual(Array(9 + 13).fill('first'));
  expect(events.find((event) => event.event_type === 'agent.handoff').payload.context_privacy_level).toBe(level);
  await tracerProvider.shutdown();
});

test.each([{}, { captureContent: true, redact: mask }])(
  'what the application puts on a recorded span obeys the policy: %j',
  async (options) => {
    const tracing = startTracing(options);
    await recorder.agent({ name: 'a', input: 'question' }, () => {
      const prompts = ['spanledger.input', 'gen_ai.input.messages', 'input.value', 'gen_ai.prompt'].map((key) => [
        key,
        SECRET,
      ]);
      trace
        .getActiveSpan()
        .setAttributes({ ...Object.fromEntries(prompts), 'app.region': 'eu' })
        .setStatus({ code: 2, message: SECRET });
    });
    const spans = await tracing.exported();
    expect(textOf(spans) + JSON.stringify(tracing.events)).not.toContain(SECRET);
    expect(spans[0].attributes['app.region']).toBe('eu');
  },
);

test('a hand-made span with a payload and no kind gives its event, under the policy', async () => {
  const tracing = startTracing();
  const payload = JSON.stringify(canonicalPayloads(SECRET)['agent.input']);
  trace
    .getTracer('app')
    .startSpan('input', { attributes: { 'spanledger.event_types': ['agent.input'], 'spanledger.payload': payload } })
    .end();
  expect(tracing.events).toMatchObject([{ payload: { content: { message: '' } } }]);
  expect(textOf(await tracing.exported())).not.toContain(SECRET);
});

test('a redactor sees the names of the fields in an emitted payload', () => {
  const redact = (value) => JSON.parse(JSON.stringify(value, (key, field) => (key === 'password' ? '***' : field)));
  const { events } = startTracing({ captureContent: true, redact });
  recorder.emit('tool.call', { ...canonicalPayloads('')['tool.call'], input: { password: SECRET } });
  expect(events[0].payload.input).toEqual({ password: '***' });
});

test('a throwing getter in a history costs no call', async () => {
  const tracing = startTracing({ captureContent: true });
  const input = [
    {
      role: 'tool',
      content: {
        get broken() {
          throw new Error('no');
        },
      },
    },
  ];
  await recorder.agent({ name: 'a' }, () => {
    for (const inputTokens of [1, 2, 3])
      recorder.modelCall({ model: 'm', input, usage: { inputTokens, outputTokens: 1 } });
  });
  expect(tracing.ofType('cost.record').map(({ payload }) => payload.cost.prompt_tokens)).toEqual([1, 2, 3]);
  expect(tracing.problems).toEqual([]);
});

test("recording leaves the application's messages as they are", () => {
  const { ofType } = startTracing({ captureContent: true });
  const messages = () => [
    { role: 'user', parts: [{ type: 'file', size: 1n, name: undefined }] },
    { role: 'user', content: [{ type: 'file', size: 2n, name: undefined }] },
  ];
  const input = messages();
  createRecorder({ framework: 'test' }).modelCall({ model: 'gpt-4o', input });
  expect(input).toStrictEqual(messages());
  expect(ofType('model.invoke')[0].payload.input_messages).toEqual(
    [1, 2].map((size) => ({ role: 'user', parts: [{ type: 'file', size: `[BigInt ${size}]` }] })),
  );
});

test("another library's JSON is searched for data and cut at the depth limit, however it is written", async () => {
  const { provider, exported } = startTracing({ captureContent: true });
  const hidden = '[{"role":"user","content":"data\\u003aimage/png;base64,U0VDUkVU"}]';
  for (const messages of [hidden, '['.repeat(20_000) + ']'.repeat(20_000)]) {
    const attributes = { 'gen_ai.operation.name': 'chat', 'gen_ai.input.messages': messages };
    provider.getTracer('client').startSpan('chat', { attributes }).end();
  }
  const [image, deep] = (await exported()).map(({ attributes }) => attributes['gen_ai.input.messages']);
  expect(JSON.parse(image)[0].content).toMatchObject({ type: 'image/png', size: 'SECRET'.length });
  expect(deep).toContain('[Too deep]');
});
