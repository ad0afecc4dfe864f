import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { context } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { isTracingSuppressed } from '@opentelemetry/core';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { deliveryFor } from '../../../src/tracer/export/delivery.js';
import { OtlpExporter } from '../../../src/tracer/export/otlp-exporter.js';
import {
  filesUnder,
  names,
  openExporter,
  received,
  receiverForTest,
  stoppedReceiver,
  temporaryFolder,
} from './helpers.js';
import { makeSpan } from './spans.js';

// Tests may run as root, whom no permission stops, and cannot mount a small disk.
vi.mock('node:fs', async (original) => {
  const real = await original();
  return { ...real, writeSync: vi.fn(real.writeSync), openSync: vi.fn(real.openSync) };
});
vi.setConfig({ testTimeout: 60_000 });
afterEach(() => {
  vi.resetAllMocks();
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

const KILOBYTE = { text: 'x'.repeat(1000) };
const sizeOf = (folder) => filesUnder(folder).reduce((bytes, path) => bytes + fs.statSync(path).size, 0);

const servicesAndSpans = (receiver) =>
  receiver.requests
    .flatMap((request) => request.resourceSpans)
    .map(({ resource, scopeSpans }) => [resource.attributes[0].value.stringValue, scopeSpans[0].spans[0].name]);

function refuse(call, code) {
  call.mockImplementation(() => {
    throw Object.assign(new Error(code), { code });
  });
}

async function leaveBehind(spanNames, options = {}, attributes?) {
  const { add, delivery, spoolDir } = openExporter({ url: (await stoppedReceiver()).url, ...options });
  add(spanNames, attributes);
  await delivery.shutdown(0);
  return spoolDir;
}

async function drain(spoolDir) {
  const receiver = await receiverForTest();
  const exporter = openExporter({ url: receiver.url, spoolDir });
  await exporter.delivery.flush(30_000);
  return { ...exporter, receiver };
}

test('a span is on disk within 250 ms', async () => {
  const { url } = await receiverForTest({ respond: () => 'hang' });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const { add, spoolDir } = openExporter({ url });
  vi.advanceTimersByTime(1);
  add(['needle']);
  vi.advanceTimersByTime(250);
  expect(fs.readFileSync(filesUnder(spoolDir)[0], 'latin1')).toContain('needle');
  vi.useRealTimers();
});

test('a spool of format version 1 opens whole', async () => {
  const spoolDir = temporaryFolder();
  fs.cpSync('test/tracer/export/fixtures/spool-v1', spoolDir, { recursive: true });
  const { receiver, problems } = await drain(spoolDir);
  const found = receiver.requests[0].resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ scope, spans }) =>
      spans.map((span) => [resource.attributes[0].value.stringValue, scope.name, span.name, span.attributes[0].value]),
    ),
  );
  expect(found).toEqual([
    ['checkout', 'tests', 'first', { stringValue: 'héllo 😀' }],
    ['checkout', 'tests', 'second', { intValue: '42' }],
    ['billing', 'other', 'third', { doubleValue: 0.25 }],
  ]);
  expect(problems).toEqual([]);
});

test.each([
  ['a torn end', (bytes) => bytes.subarray(0, bytes.indexOf('span-99')), ['span-99']],
  ['a changed byte', (bytes) => bytes.fill(0, bytes.indexOf('span-77'), bytes.indexOf('span-77') + 1), ['span-77']],
  ['a damaged start', (bytes) => bytes.fill(0, 0, 20), []],
  ['rubbish at the end', (bytes) => Buffer.concat([bytes, Buffer.alloc(4096, 0xf5)]), []],
  ['no bytes', (bytes) => bytes.subarray(0, 0), names(100)],
])('a file with %s costs only the damaged spans, and is reported', async (_, damage, lost) => {
  const spoolDir = await leaveBehind(names(100));
  const [file] = filesUnder(spoolDir);
  fs.writeFileSync(file, damage(fs.readFileSync(file)));
  const { receiver, delivery, kinds } = await drain(spoolDir);
  const intact = names(100).filter((name) => !lost.includes(name));
  expect(received(receiver)).toEqual(intact.sort());
  for (const request of receiver.requests) expect(JSON.stringify(request)).toContain('checkout');
  expect(delivery.counts()).toEqual({ delivered: intact.length, pending: 0, dropped: lost.length });
  expect(kinds()).toContain('spool_damaged');
  expect(filesUnder(spoolDir)).toEqual([]);
});

test('files that are not version 1 spool files are left alone', async () => {
  const spoolDir = await leaveBehind(['one']);
  const strangers = ['notes.txt', basename(filesUnder(spoolDir)[0]).replace('.v1.', '.v2.')].sort();
  for (const name of strangers) fs.writeFileSync(join(spoolDir, name), 'keep');
  expect(received((await drain(spoolDir)).receiver)).toEqual(['one']);
  expect(fs.readdirSync(spoolDir).sort()).toEqual(strangers);
});

test("a replaced container's spans are sent at once, though it had this process id", async () => {
  const spoolDir = await leaveBehind(names(5));
  const [file] = filesUnder(spoolDir);
  fs.renameSync(file, file.replace('.none.', `.0badcafe_${process.pid}_1_00000000.`));
  expect(received((await drain(spoolDir)).receiver)).toEqual(names(5));
});

test("a running exporter's files are not taken", async () => {
  const first = openExporter({ url: (await stoppedReceiver()).url });
  first.add(names(5));
  await first.delivery.flush(0);
  expect(received((await drain(first.spoolDir)).receiver)).toEqual([]);
});

test('a spool that is deleted while in use is made again, and nothing in memory is lost', async () => {
  let reply = 503;
  const receiver = await receiverForTest({ respond: () => reply });
  const { add, delivery, spoolDir } = openExporter({ url: receiver.url });
  add(names(300, 'before'), KILOBYTE);
  fs.rmSync(spoolDir, { recursive: true });
  add(names(300, 'after'), KILOBYTE);
  expect(filesUnder(spoolDir)).not.toEqual([]);
  reply = 200;
  await delivery.flush(30_000);
  expect(received(receiver)).toEqual([...names(300, 'after'), ...names(300, 'before')].sort());
});

test.each([['disk'], ['memory']])('on %s, the oldest spans go when the bound is reached, counted', async (place) => {
  const receiver = await receiverForTest();
  const options = { url: receiver.url, maxSpoolBytes: 200_000, ...(place === 'memory' && { spoolDir: false }) };
  const { add, delivery, spoolDir, kinds } = openExporter(options);
  for (const name of names(1000)) {
    add([name], KILOBYTE);
    if (spoolDir) expect(sizeOf(spoolDir)).toBeLessThanOrEqual(200_000);
  }
  await delivery.flush(30_000);
  const { delivered, dropped } = delivery.counts();
  expect(delivered).toBeGreaterThan(140);
  expect(delivered).toBeLessThan(200);
  expect(received(receiver)).toEqual(names(1000).slice(dropped).sort());
  expect(kinds()).toEqual(['spans_dropped']);
});

test('without a usable home the default spool is in the temporary folder, but never behind a link', async () => {
  const [temporary, elsewhere] = [temporaryFolder(), temporaryFolder()];
  fs.writeFileSync(join(elsewhere, 'file'), '');
  vi.stubEnv('XDG_STATE_HOME', join(elsewhere, 'file'));
  vi.stubEnv('TMPDIR', temporary);
  await leaveBehind(['one'], { spoolDir: undefined });
  expect(filesUnder(temporary)).toHaveLength(1);

  const root = join(temporary, fs.readdirSync(temporary)[0]);
  fs.rmSync(root, { recursive: true });
  fs.symlinkSync(elsewhere, root);
  await expect(leaveBehind(['two'], { spoolDir: undefined })).rejects.toThrow('lost');
  expect(fs.readdirSync(elsewhere)).toEqual(['file']);
});

test.each([
  ['ENOSPC', fs.writeSync],
  ['EROFS', fs.openSync],
])('%s degrades to memory, is said once, and ends when the disk is back', async (code, call) => {
  let reply = 200;
  const receiver = await receiverForTest({ respond: () => reply });
  const { add, delivery, problems, spoolDir } = openExporter({ url: receiver.url });
  add(names(300, 'early'), KILOBYTE);
  refuse(call, code);
  add(names(3000), KILOBYTE);
  await delivery.flush(30_000);
  expect(received(receiver)).toEqual([...names(300, 'early'), ...names(3000)].sort());
  expect(problems).toEqual([{ kind: 'spool_unavailable', message: expect.stringContaining(code) }]);

  call.mockReset();
  reply = 503;
  add(['late']);
  await delivery.shutdown(0);
  expect(filesUnder(spoolDir)).toHaveLength(1);
});

test('spans that a full disk refused are spooled once it has room', async () => {
  const { add, delivery, spoolDir } = openExporter({ url: (await stoppedReceiver()).url });
  refuse(fs.writeSync, 'ENOSPC');
  add(names(1500), KILOBYTE);
  await delivery.flush(0);
  fs.writeSync.mockReset();
  await delivery.shutdown(0);
  expect(received((await drain(spoolDir)).receiver)).toEqual(names(1500).sort());
});

test('spooled spans stay on a full disk while the receiver fails', async () => {
  const spoolDir = await leaveBehind(names(100));
  refuse(fs.writeSync, 'ENOSPC');
  const failing = await receiverForTest({ respond: () => 500 });
  const { delivery } = openExporter({ url: failing.url, spoolDir });
  while (failing.attempts.length < 5) await delivery.flush(20);
  await delivery.shutdown(0);
  expect(received((await drain(spoolDir)).receiver)).toEqual(names(100).sort());
});

test.each([['disk'], ['memory']])('on %s, a span larger than the bound costs no other span', async (place) => {
  const receiver = await receiverForTest();
  const options = { url: receiver.url, maxSpoolBytes: 200_000, ...(place === 'memory' && { spoolDir: false }) };
  const { add, delivery } = openExporter(options);
  add(names(100), KILOBYTE);
  add(['huge'], { text: 'x'.repeat(200_000) });
  add(['after']);
  await delivery.flush(30_000);
  expect(received(receiver)).toEqual(['after', ...names(100)].sort());
  expect(delivery.counts()).toEqual({ delivered: 101, pending: 0, dropped: 1 });
});

test('a span over the size of a request, after many small ones, arrives with them', async () => {
  const receiver = await receiverForTest();
  const { add, delivery } = openExporter({ url: receiver.url });
  add(names(200));
  add(['huge'], { text: 'x'.repeat(5_000_000) });
  await delivery.flush(30_000);
  expect(received(receiver)).toEqual(['huge', ...names(200)].sort());
});

test('a report handler can count and spool the spans that are not yet on disk', async () => {
  const [spoolDir, { url }] = [temporaryFolder(), await stoppedReceiver()];
  const seen = [];
  const delivery = deliveryFor(new OtlpExporter({ url, spoolDir }), (kind) => {
    if (kind !== 'spans_dropped') return;
    void delivery.flush(0);
    seen.push(delivery.counts().pending, fs.readFileSync(filesUnder(spoolDir)[0], 'latin1').includes('needle'));
  });
  for (const name of names(200)) delivery.add(makeSpan({ name }));
  delivery.add(makeSpan({ name: 'needle' }));
  delivery.add(makeSpan({ spanContext: () => JSON.parse('{') }));
  await expect(delivery.shutdown(0)).rejects.toThrow('lost since the start: 1');
  expect(seen).toEqual([201, true]);
});

test('services that are named only in code share a default spool, and each span keeps its service', async () => {
  vi.stubEnv('XDG_STATE_HOME', temporaryFolder());
  const { url, port } = await stoppedReceiver();
  for (const name of ['billing', 'checkout']) {
    const { delivery } = openExporter({ url, spoolDir: undefined });
    delivery.add(makeSpan({ name, resource: { attributes: { 'service.name': name } } }));
    await delivery.shutdown(0);
  }
  const receiver = await receiverForTest({ port });
  await openExporter({ url, spoolDir: undefined }).delivery.flush(30_000);
  expect(servicesAndSpans(receiver)).toEqual([
    ['billing', 'billing'],
    ['checkout', 'checkout'],
  ]);
});

test('resource attributes that are detected late reach spans that were spooled before', async () => {
  const receiver = await receiverForTest();
  const { delivery } = openExporter({ url: receiver.url });
  const detected = new Promise((resolve) => setTimeout(resolve, 50));
  const resource = { attributes: {}, asyncAttributesPending: true, waitForAsyncAttributes: () => detected };
  detected.then(() => Object.assign(resource.attributes, { 'host.id': 'late' }));
  // More than stays in memory, so that some come back from the disk.
  for (const name of names(12)) delivery.add(makeSpan({ name, resource, attributes: { text: 'x'.repeat(1_100_000) } }));
  await delivery.flush(30_000);
  expect(receiver.requests.map((request) => request.resourceSpans[0].resource.attributes)).toEqual(
    Array(12).fill([{ key: 'host.id', value: { stringValue: 'late' } }]),
  );
});

test('a span that cannot be encoded is counted, and spoils no other', async () => {
  const receiver = await receiverForTest();
  const { add, delivery } = openExporter({ url: receiver.url });
  const nested = Object.defineProperty({}, 'bad', { enumerable: true, get: () => JSON.parse('{') });
  add(['before']);
  delivery.add(makeSpan({ attributes: { nested } }));
  add(['after']);
  await delivery.flush(30_000);
  expect(received(receiver)).toEqual(['after', 'before']);
  expect(delivery.counts().dropped).toBe(1);
});

test('requests are made with tracing suppressed', async () => {
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  const suppressed = [];
  const onRequest = () => suppressed.push(isTracingSuppressed(context.active()));
  subscribe('http.client.request.start', onRequest);
  onTestFinished(() => {
    unsubscribe('http.client.request.start', onRequest);
    context.disable();
  });
  const receiver = await receiverForTest({ respond: ({ index }) => (index === 0 ? 500 : 200) });
  const { add, delivery } = openExporter({ url: receiver.url });
  add(['one']);
  await delivery.flush(30_000);
  expect(suppressed).toEqual([true, true]);
});

test('short runs without a receiver share a file, and each span keeps its own resource', async () => {
  const [spoolDir, { url }] = [temporaryFolder(), await stoppedReceiver()];
  for (const name of names(10)) {
    const { delivery } = openExporter({ url, spoolDir });
    delivery.add(makeSpan({ name, resource: { attributes: { run: name } } }));
    await delivery.shutdown(0);
  }
  expect(filesUnder(spoolDir)).toHaveLength(1);
  expect(servicesAndSpans((await drain(spoolDir)).receiver)).toEqual(names(10).map((name) => [name, name]));
});

test('spans written just before a kill, which the file name does not count yet, are not overwritten', async () => {
  const spoolDir = await leaveBehind(['counted']);
  fs.appendFileSync(filesUnder(spoolDir)[0], fs.readFileSync(filesUnder(await leaveBehind(['uncounted']))[0]));
  await leaveBehind(['later'], { spoolDir });
  expect(received((await drain(spoolDir)).receiver)).toEqual(['counted', 'later', 'uncounted']);
});
