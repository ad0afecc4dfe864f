import * as fs from 'node:fs';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { createWriter, writeSpan } from '../../../src/core/otlp/encode.js';
import { readSpanFields, rewriteSpan } from '../../../src/core/otlp/span-fields.js';
import { createRecorder, eventsFromOtlp, OtlpExporter, withOrg } from '../../../src/index.js';
import { readSpool } from '../../../src/tracer/export/spool/inventory.js';
import { startTracing } from '../../support/tracing.js';
import { filesUnder, names, openExporter, received, receiverForTest, stoppedReceiver } from './helpers.js';
import { callAttributes, makeSpan } from './spans.js';

vi.mock('node:fs', async (original) => {
  const real = await original();
  return { ...real, writeSync: vi.fn(real.writeSync), openSync: vi.fn(real.openSync) };
});
vi.setConfig({ testTimeout: 60_000 });
afterEach(() => vi.clearAllMocks());

const TEXT = 'x'.repeat(2000);
const BOUND = 200_000;
const sizeOf = (folder) => filesUnder(folder).reduce((bytes, path) => bytes + fs.statSync(path).size, 0);
const withPrefix = (spans, prefix) => spans.filter((span) => span.name.startsWith(prefix));
const hasKey = (key) => (span) => span.attributes.some((attribute) => attribute.key === key);

test('a call is on disk when `add` returns, for one write', async () => {
  const { add, spoolDir } = openExporter({ url: (await stoppedReceiver()).url });
  add(['first'], callAttributes());
  vi.clearAllMocks();
  add(names(50, 'ordinary'));
  add(names(100), callAttributes());
  add(['range'], { 'spanledger.kind': 'call_range' });
  expect([fs.writeSync.mock.calls.length, fs.openSync.mock.calls.length]).toEqual([101, 0]);
  expect(readSpool(spoolDir)).toMatchObject({ spans: 152, calls: 101 });
});

test('a span that stands by is on disk, is not sent, and can be withdrawn', async () => {
  const receiver = await receiverForTest();
  const { delivery, spoolDir } = openExporter({ url: receiver.url });
  const [withdraw] = ['withdrawn', 'left'].map((name) => delivery.standBy(makeSpan({ name })));
  await delivery.flush(20_000);
  expect([readSpool(spoolDir).spans, delivery.counts().pending, received(receiver)]).toEqual([2, 0, []]);
  withdraw();
  const [file] = filesUnder(spoolDir);
  fs.renameSync(file, file.replace(/\.\w+(\.0\.0\.v1)/, '.none$1'));
  await openExporter({ url: receiver.url, spoolDir }).delivery.flush(20_000);
  expect(received(receiver)).toEqual(['left']);
});

test('calls outlive the deletion of the file that they are being written to', async () => {
  let reply = 503;
  const receiver = await receiverForTest({ respond: () => reply });
  const { add, delivery, spoolDir, problems } = openExporter({ url: receiver.url });
  add(['first']);
  await expect.poll(() => problems.length, { timeout: 20_000 }).toBe(1);
  add(names(5, 'before'), callAttributes());
  fs.rmSync(filesUnder(spoolDir).at(-1));
  add(names(5, 'after'), callAttributes());
  reply = 200;
  await delivery.flush(20_000);
  expect(received(receiver)).toEqual([...names(5, 'after'), ...names(5, 'before'), 'first']);
});

test.each(['disk', 'memory'])('on %s, ordinary spans go first, then content, then agent spans', async (place) => {
  async function fillWith(rounds) {
    const receiver = await receiverForTest();
    const options = { url: receiver.url, maxSpoolBytes: BOUND, ...(place === 'memory' && { spoolDir: false }) };
    const { add, delivery, spoolDir } = openExporter(options);
    for (let round = 0; round < rounds; round++) {
      add([`call-${round}`], callAttributes({ 'gen_ai.input.messages': TEXT }));
      add([`tool-${round}`], { 'spanledger.kind': 'tool', 'spanledger.tool.group': 'g'.repeat(200) });
      add([`query-${round}`], { text: TEXT });
    }
    if (spoolDir) expect(sizeOf(spoolDir)).toBeLessThan(BOUND * 1.13);
    if (spoolDir) expect(filesUnder(spoolDir).length).toBeLessThan(25);
    await delivery.flush(30_000);
    const [calls, tools, queries] = ['call', 'tool', 'query'].map((prefix) => withPrefix(receiver.spans(), prefix));
    const prompts = calls.filter(hasKey('gen_ai.input.messages'));
    const { delivered, dropped, contentDropped = 0 } = delivery.counts();
    expect([delivered, dropped]).toEqual([receiver.spans().length, 3 * rounds - receiver.spans().length]);
    expect(contentDropped).toBe(rounds - prompts.length);
    expect(calls.filter(hasKey('spanledger.content_dropped'))).toHaveLength(calls.length - prompts.length);
    // Shedding goes by whole files, so the newest few spans of any kind may stay.
    const share = ({ length }) => (length === rounds ? 'all' : length <= rounds / 20 ? 'none' : 'some');
    return [queries, prompts, tools, calls].map(share).join(' ');
  }
  expect(await fillWith(60)).toBe('some all all all');
  expect(await fillWith(200)).toBe('none some all all');
  expect(await fillWith(450)).toBe('none none some all');
  expect(await fillWith(1500)).toBe('none none none some');
});

test("one tenant's prompts cost no tenant a call or a cent", async () => {
  const receiver = await receiverForTest();
  const { spoolDir } = openExporter({ url: receiver.url });
  const exporter = new OtlpExporter({ url: receiver.url, spoolDir, maxSpoolBytes: 2e6 });
  const { processor } = startTracing({ captureContent: true, exporter, onError() {} });
  const recorder = createRecorder({ framework: 'test', provider: 'openai' });
  const call = (input) =>
    recorder.modelCall({ model: 'gpt-4o', usage: { inputTokens: 1000, outputTokens: 100 }, input });
  withOrg('quiet', () => names(500).forEach(() => void call()));
  withOrg('wordy', () => names(200).forEach(() => void call('word '.repeat(10_000))));
  expect(await processor.flush({ timeoutMillis: 30_000 })).toMatchObject({ pending: 0, dropped: 0 });
  expect(processor.stats().contentDropped).toBeGreaterThan(150);
  const costs = receiver.requests.flatMap((request) => eventsFromOtlp(request)).filter(({ payload }) => payload.cost);
  // gpt-4o costs $2.50 and $10 for a million tokens in and out.
  const priced = costs.filter(({ payload }) => Math.abs(payload.cost.api_cost_usd - 0.0035) < 1e-12);
  expect(['quiet', 'wordy'].map((org) => priced.filter((event) => event.org_id === org).length)).toEqual([500, 200]);
});

test.each([
  ['in its attributes', { 'gen_ai.input.messages': 'x'.repeat(BOUND) }, []],
  ["under another library's key", { 'input.value': 'x'.repeat(BOUND) }, []],
  [
    'in its payload',
    { 'spanledger.payload': JSON.stringify({ prompt_tokens: 7, input_messages: ['x'.repeat(BOUND)] }) },
    [{ key: 'spanledger.payload', value: { stringValue: '{"prompt_tokens":7}' } }],
  ],
])('a call with more content than the bound %s is kept without it', async (_, content, left) => {
  const receiver = await receiverForTest();
  const { add, delivery } = openExporter({ url: receiver.url, maxSpoolBytes: BOUND });
  add(['huge'], callAttributes(content));
  await delivery.flush(30_000);
  expect(delivery.counts()).toEqual({ delivered: 1, pending: 0, dropped: 0, contentDropped: 1 });
  expect(receiver.spans()[0].attributes.filter(({ key }) => key in content)).toEqual(left);
});

test("a service's processes share its bound, and one's calls outrank the other's ordinary spans", async () => {
  const { url, port } = await stoppedReceiver();
  const first = openExporter({ url, maxSpoolBytes: BOUND });
  const second = openExporter({ url, maxSpoolBytes: BOUND, spoolDir: first.spoolDir });
  first.add(names(90, 'query'), { text: TEXT });
  second.add(names(600, 'call'), callAttributes());
  expect(sizeOf(first.spoolDir)).toBeLessThan(BOUND * 1.25);
  const receiver = await receiverForTest({ port });
  await second.delivery.flush(30_000);
  expect(withPrefix(receiver.spans(), 'call')).toHaveLength(600);
  expect(second.delivery.counts().dropped).toBeGreaterThan(0);
});

test("no service sheds another's spans, even those that it has taken over to send", async () => {
  const { url, port } = await stoppedReceiver();
  const first = openExporter({ url });
  first.add(names(80, 'theirs'), { text: TEXT });
  await first.delivery.shutdown(0);
  const { delivery } = openExporter({ url, maxSpoolBytes: BOUND, spoolDir: first.spoolDir });
  const resource = { attributes: { 'service.name': 'other' } };
  for (const name of names(2000)) delivery.add(makeSpan({ name, resource, attributes: callAttributes() }));
  const receiver = await receiverForTest({ port });
  await delivery.flush(30_000);
  expect(withPrefix(receiver.spans(), 'theirs')).toHaveLength(80);
});

test('rewriting an encoded span changes only the attributes that were asked for', () => {
  const encoded = (fields) => {
    const writer = createWriter(64);
    writeSpan(writer, fields);
    return Buffer.from(writer.finish());
  };
  const scalar = fc.oneof(fc.string({ unit: 'grapheme' }), fc.boolean(), fc.maxSafeInteger(), fc.constant(0.25));
  const attributes = fc.dictionary(fc.stringMatching(/^[a-z]{1,8}\.x$/), fc.oneof(scalar, fc.array(scalar)));
  const property = fc.property(attributes, (kept) => {
    const span = makeSpan({ attributes: { ...kept, gone: TEXT }, events: [{ name: 'event', time: [1, 0] }] });
    const fields = readSpanFields(encoded(span));
    expect(fields.attributes).toEqual(span.attributes);
    const { gone: _gone, ...rest } = fields.attributes;
    expect(Buffer.from(rewriteSpan(fields, rest))).toEqual(encoded({ ...span, attributes: kept, events: [] }));
  });
  fc.assert(property, { seed: 15, numRuns: 300 });
});
