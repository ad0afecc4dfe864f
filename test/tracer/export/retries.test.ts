import { describe, expect, test, vi } from 'vitest';
import { SpanCounts } from '../../../src/tracer/export/counts.js';
import { HttpSender } from '../../../src/tracer/export/http/http-sender.js';
import { resolveDestination } from '../../../src/tracer/export/http/settings.js';
import { QueuedDelivery } from '../../../src/tracer/export/queued-delivery.js';
import { SpoolFolder } from '../../../src/tracer/export/spool/folder.js';
import { Spool } from '../../../src/tracer/export/spool/spool.js';
import { partialSuccess } from '../../support/receiver.js';
import {
  filesUnder,
  names,
  openExporter,
  received,
  receiverForTest,
  stoppedReceiver,
  temporaryFolder,
  watch,
} from './helpers.js';

vi.setConfig({ testTimeout: 60_000 });
const has = (attempt, name) => attempt.spans.some((span) => span.name === name);

describe.each(['http/protobuf', 'http/json'])('%s', (protocol) => {
  test('spans arrive without a flush, and leave the spool', async () => {
    const receiver = await receiverForTest();
    const { add, delivery, spoolDir, problems } = openExporter({ url: receiver.url, protocol });
    add(names(100));
    await expect.poll(() => delivery.counts(), { timeout: 20_000 }).toEqual({ delivered: 100, pending: 0, dropped: 0 });
    expect(received(receiver)).toEqual(names(100).sort());
    expect(filesUnder(spoolDir)).toEqual([]);
    expect(problems).toEqual([]);
  });

  test('a partial success is counted and not sent again', async () => {
    const json = JSON.stringify({ partialSuccess: { rejectedSpans: '4', errorMessage: 'too old' } });
    const body = protocol === 'http/json' ? json : partialSuccess(4, 'too old');
    const receiver = await receiverForTest({ respond: () => ({ body }) });
    const { add, delivery, problems } = openExporter({ url: receiver.url, protocol });
    add(names(10));
    await delivery.flush(20_000);
    expect(delivery.counts()).toEqual({ delivered: 6, pending: 0, dropped: 4 });
    expect(problems).toEqual([{ kind: 'spans_dropped', message: expect.stringContaining('too old') }]);
    expect(receiver.attempts).toHaveLength(1);
    await expect(delivery.shutdown(1000)).rejects.toThrow('4');
  });

  test('only a single larger span makes a request over 4 MiB', async () => {
    const receiver = await receiverForTest();
    const { add, delivery } = openExporter({ url: receiver.url, protocol });
    add(names(12), { text: '\u0001'.repeat(100_000) });
    add(['huge'], { text: 'x'.repeat(5_000_000) });
    await delivery.flush(40_000);
    expect(received(receiver)).toEqual(['huge', ...names(12)].sort());
    const large = receiver.attempts.filter(({ body }) => body.length > 4 * 1024 * 1024);
    expect(large.map(({ spans }) => spans.length)).toEqual([1]);
  });
});

test.each([408, 429, 500, 502, 503, 504, 'reset', 'hang'])('%s is retried', async (reply) => {
  const receiver = await receiverForTest({ respond: ({ index }) => (index === 0 ? reply : 200) });
  const { add, delivery, kinds } = openExporter({ url: receiver.url, timeoutMillis: 2000 });
  add(names(20));
  await delivery.flush(30_000);
  expect(received(receiver)).toEqual(names(20).sort());
  expect(kinds()).toEqual(['export_failed']);
});

test.each([301, 401, 403, 404, 415])('%s keeps the spans and is reported', async (status) => {
  let reply = status;
  const receiver = await receiverForTest({ respond: () => reply });
  const { add, delivery, problems } = openExporter({ url: `${receiver.url}?key=secret` });
  add(names(5));
  await expect.poll(() => receiver.attempts.length, { timeout: 20_000 }).toBeGreaterThan(1);
  expect(problems).toEqual([{ kind: 'export_refused', message: expect.stringContaining(String(status)) }]);
  expect(problems[0].message).not.toContain('secret');
  reply = 200;
  await delivery.flush(20_000);
  expect(delivery.counts()).toEqual({ delivered: 5, pending: 0, dropped: 0 });
});

test.each([
  ['seconds', () => '1'],
  ['a date', () => new Date(Date.now() + 2500).toUTCString()],
])('Retry-After in %s is honoured, even by a flush', async (_, header) => {
  const respond = ({ index }) => (index === 0 ? { status: 429, headers: { 'retry-after': header() } } : 200);
  const receiver = await receiverForTest({ respond });
  const { add, delivery, problems } = openExporter({ url: receiver.url });
  add(names(5));
  await expect.poll(() => problems.length, { timeout: 20_000 }).toBe(1);
  await delivery.flush(20_000);
  expect(receiver.attempts[1].time - receiver.attempts[0].time).toBeGreaterThanOrEqual(990);
  expect(delivery.counts().delivered).toBe(5);
});

test('a span that always gets 500 is kept, and holds up neither its batch nor later ones', async () => {
  const receiver = await receiverForTest({ respond: (attempt) => (has(attempt, 'span-3') ? 500 : 200) });
  const { add, delivery } = openExporter({ url: receiver.url });
  add(names(8));
  await expect.poll(() => delivery.counts().delivered, { timeout: 30_000 }).toBe(7);
  add(names(8, 'later'));
  await expect.poll(() => delivery.counts(), { timeout: 20_000 }).toEqual({ delivered: 15, pending: 1, dropped: 0 });
});

test.each([503, 'hang'])('with %s, flush and shutdown return at their deadlines and keep the spans', async (reply) => {
  const receiver = await receiverForTest({ respond: () => reply });
  const { add, delivery } = openExporter({ url: receiver.url, timeoutMillis: 0 });
  add(names(10));
  await delivery.flush(200);
  expect(delivery.counts()).toEqual({ delivered: 0, pending: 10, dropped: 0 });
  await delivery.shutdown(200);
  expect(delivery.counts()).toEqual({ delivered: 0, pending: 10, dropped: 0 });
});

test('shutdown waits for a receiver that comes back', async () => {
  const { url, port } = await stoppedReceiver();
  const { add, delivery, problems } = openExporter({ url });
  add(names(10));
  const shutDown = delivery.shutdown(30_000);
  await expect.poll(() => problems.length, { timeout: 20_000 }).toBe(1);
  const receiver = await receiverForTest({ port });
  await shutDown;
  expect(received(receiver)).toEqual(names(10).sort());
});

test('shutdown waits for a key that is refused at first', async () => {
  const receiver = await receiverForTest({ respond: ({ index }) => (index < 2 ? 401 : 200) });
  const { add, delivery } = openExporter({ url: receiver.url });
  add(names(10));
  await delivery.shutdown(30_000);
  expect(received(receiver)).toEqual(names(10).sort());
});

/** As if no endpoint were set, but with a port of the test's own in place of the default. */
function openWithoutEndpoint(url) {
  const sender = new HttpSender({ ...resolveDestination({}, {}), url: new URL(url) });
  const folder = new SpoolFolder([{ path: temporaryFolder() }], '0'.repeat(12));
  return watch((report) => {
    const counts = new SpanCounts(report);
    return new QueuedDelivery(new Spool({ folder, sender, counts, maxBytes: 1e6 }), counts);
  });
}

test('with no endpoint set, shutdown does not wait for a receiver that has never answered', async () => {
  const { add, delivery } = openWithoutEndpoint((await stoppedReceiver()).url);
  add(names(10));
  await delivery.shutdown(Number.POSITIVE_INFINITY);
  expect(delivery.counts().pending).toBe(10);
});

test('with no endpoint set, shutdown waits for a receiver that has answered before', async () => {
  const first = await receiverForTest();
  const { add, delivery, problems } = openWithoutEndpoint(first.url);
  add(['early']);
  await delivery.flush(20_000);
  await first.close();
  add(['late']);
  const shutDown = delivery.shutdown(30_000);
  await expect.poll(() => problems.length, { timeout: 20_000 }).toBeGreaterThan(0);
  const second = await receiverForTest({ port: first.port });
  await shutDown;
  expect(received(second)).toEqual(['late']);
});

test('without a spool, shutdown rejects with what it lost, and later spans are counted', async () => {
  const { add, delivery } = openExporter({ url: (await stoppedReceiver()).url, spoolDir: false });
  add(names(10));
  await expect(delivery.shutdown(100)).rejects.toMatchObject({ kind: 'spans_dropped' });
  add(['late']);
  expect(delivery.counts()).toEqual({ delivered: 0, pending: 0, dropped: 11 });
});

test('reused buffers never mix up spans, while requests overlap, fail and are split', async () => {
  const respond = ({ index, spans }) => [200, 500, 200, 'reset', spans.length > 1 ? 413 : 200][index % 5];
  const receiver = await receiverForTest({ respond });
  const { add, delivery } = openExporter({ url: receiver.url });
  const textOf = (name) => name.repeat(10_000 + 100 * Number(name.slice(5)));
  for (const name of names(100)) {
    add([name], { text: textOf(name) });
    await delivery.flush(2);
  }
  await delivery.flush(50_000);
  const intact = receiver.spans().filter((span) => span.attributes[0].value.stringValue === textOf(span.name));
  expect(intact.map((span) => span.name).sort()).toEqual(names(100).sort());
});

test('a flush does not wait for spans that end after it was called', async () => {
  const receiver = await receiverForTest({ respond: (attempt) => (has(attempt, 'after') ? 'hang' : 200) });
  const { add, delivery } = openExporter({ url: receiver.url });
  add(['before']);
  const flushed = delivery.flush(Number.POSITIVE_INFINITY);
  add(['after']);
  await flushed;
  expect(delivery.counts()).toEqual({ delivered: 1, pending: 1, dropped: 0 });
});

test.each([413, 'reset'])('a proxy that stops large requests unread (%s) loses nothing', async (reply) => {
  const interrupt = (headers) => (headers['content-length'] > 200_000 ? reply : undefined);
  const receiver = await receiverForTest({ interrupt });
  const { add, delivery } = openExporter({ url: receiver.url });
  add(names(60), { text: 'x'.repeat(10_000) });
  await delivery.flush(50_000);
  expect(received(receiver)).toEqual(names(60).sort());
});
