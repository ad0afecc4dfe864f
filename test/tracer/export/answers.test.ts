import { expect, test, vi } from 'vitest';
import { encodeStatus } from '../../../src/core/otlp/encode-response.js';
import { filesUnder, names, openExporter, received, receiverForTest } from './helpers.js';
import { callAttributes } from './spans.js';

vi.setConfig({ testTimeout: 60_000 });
const has = (attempt, ...wanted) => attempt.spans.some((span) => wanted.includes(span.name));
const typed = (type, body, status = 200) => ({ status, headers: { 'content-type': type }, body });
const until = (read) => expect.poll(read, { timeout: 30_000 });

async function openAgainst(respond, options = {}) {
  const receiver = await receiverForTest({ respond });
  return { receiver, ...openExporter({ url: receiver.url, ...options }) };
}

test.each([
  [400, 100, [37]],
  [413, 100, [99]],
  [400, 2, [0]],
  [400, 2, [1]],
  [400, 100, [3, 20, 41, 77]],
])('%s for some of %s spans costs only those: %j', async (status, count, indexes) => {
  const bad = indexes.map((index) => `span-${index}`);
  const respond = (attempt) => (has(attempt, ...bad) ? typed('text/plain', 'bad span', status) : 200);
  const { receiver, add, delivery, problems, spoolDir } = await openAgainst(respond);
  add(names(count));
  // Other traffic, to show between the rejections that the receiver works.
  await until(() => {
    if (bad.length > 1) add(['other']);
    return delivery.flush(200).then(() => delivery.counts().dropped);
  }).toBe(bad.length);
  await delivery.flush(30_000);
  const good = names(count).filter((name) => !bad.includes(name));
  expect(received(receiver).filter((name) => name !== 'other')).toEqual(good.sort());
  expect(problems).toContainEqual({ kind: 'spans_dropped', message: expect.stringContaining('"bad span"') });
  expect(filesUnder(spoolDir)).toEqual([]);
});

test.each([
  [400, 1],
  [400, 500],
  [413, 3],
])('%s to everything costs none of %s spans, and its message is reported', async (status, count) => {
  let reply = 200;
  const { receiver, add, delivery, problems } = await openAgainst(() => reply);
  add(['before']);
  await delivery.flush(30_000);
  reply = typed('application/x-protobuf', encodeStatus('no route'), status);
  add(names(count));
  await until(() => problems).toEqual([{ kind: 'export_refused', message: expect.stringContaining('"no route"') }]);
  reply = 200;
  await delivery.flush(30_000);
  expect(received(receiver)).toEqual(['before', ...names(count)].sort());
});

test('a gateway that answers 400 to every second request costs nothing', async () => {
  const { receiver, add, delivery } = await openAgainst(({ index }) => (index % 2 === 0 ? 400 : 200));
  for (const name of names(60)) {
    add([name]);
    await delivery.flush(1);
  }
  await delivery.flush(30_000);
  expect(received(receiver)).toEqual(names(60).sort());
});

test('a backlog that is all rejected does not keep new spans waiting', async () => {
  const { receiver, add, kinds } = await openAgainst(({ spans }) =>
    spans.some(({ name }) => name !== 'new') ? 400 : 200,
  );
  add(names(1000));
  await until(kinds).toContain('export_refused');
  add(['new']);
  await until(() => received(receiver)).toEqual(['new']);
});

test('a call that is too large for the receiver arrives without its content', async () => {
  const { receiver, add, delivery, kinds } = await openAgainst(({ body }) => (body.length > 50_000 ? 413 : 200));
  add(['large'], callAttributes({ 'gen_ai.input.messages': 'x'.repeat(100_000) }));
  add(['small']);
  await delivery.flush(30_000);
  expect(received(receiver)).toEqual(['large', 'small']);
  expect(delivery.counts()).toEqual({ delivered: 2, pending: 0, dropped: 0, contentDropped: 1 });
  expect(kinds()).toEqual(['content_dropped']);
});

test.each([
  ['no body', { status: 202 }],
  ['no content', { status: 204 }],
  ['an empty JSON body', typed('application/json', '')],
  ['JSON to a protobuf request', typed('application/json', '{}\n')],
  ['JSON called protobuf', typed('application/x-protobuf', '{}')],
  ['an empty partial success', typed('application/x-protobuf', Buffer.from([0x0a, 0]))],
  ['the same in JSON', typed('application/json; charset=utf-8', '{"partialSuccess":{}}')],
  ["a vendor's own fields", typed('application/json', '{"message":"Received","errors":[]}')],
])('%s is an acknowledgement', async (_, reply) => {
  const { add, delivery, problems } = await openAgainst(() => reply);
  add(names(3));
  await delivery.flush(20_000);
  expect([delivery.counts(), problems]).toEqual([{ delivered: 3, pending: 0, dropped: 0 }, []]);
});

test.each([
  ['a sign-in page', typed('text/html', '\n<html><title>Sign in</title>'), '"Sign in"'],
  ['a page called protobuf', typed('application/x-protobuf', '<html>Sign in</html>'), 'Sign in'],
  ['a health check', typed('text/plain', 'OK'), '"OK"'],
  ['an error in JSON', typed('application/json', '{"error":{"message":"No such project"}}'), '"No such project"'],
  ['endless text', typed('text/plain', 'x'.repeat(200_000)), 'xxx…"'],
])('%s with status 200 is none', async (_, reply, message) => {
  const { add, delivery, problems } = await openAgainst(({ index }) => (index === 0 ? reply : 200));
  add(names(3));
  await until(() => problems).toEqual([{ kind: 'export_refused', message: expect.stringContaining(message) }]);
  await delivery.flush(20_000);
  expect(delivery.counts()).toEqual({ delivered: 3, pending: 0, dropped: 0 });
});

test("the receiver's message is reported once, on one line, without controls or our key", async () => {
  const respond = ({ index }) => typed('text/plain', `\u001b[2Jbad\r\nkey s3cret-key\u202e (request ${index})`, 401);
  const { receiver, add, problems } = await openAgainst(respond, { headers: { authorization: 'Bearer s3cret-key' } });
  add(['one']);
  await until(() => receiver.attempts.length).toBeGreaterThan(2);
  expect(problems).toHaveLength(1);
  expect(problems[0].message).toContain('answered 401: "[2Jbad key [hidden] (request 0)"');
});
