import { createHash } from 'node:crypto';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { filesUnder, names, openExporter, received, receiverForTest, temporaryFolder } from './helpers.js';
import { makeSpan } from './spans.js';

vi.setConfig({ testTimeout: 60_000 });
let home: string;
let receiver: Awaited<ReturnType<typeof receiverForTest>>;
let statusOfOld: number;

beforeEach(async () => {
  home = temporaryFolder();
  vi.stubEnv('XDG_STATE_HOME', home);
  vi.stubEnv('TMPDIR', temporaryFolder());
  statusOfOld = 401;
  receiver = await receiverForTest({ respond: ({ headers }) => (headers['x-api-key'] === 'old' ? statusOfOld : 200) });
});
afterEach(() => vi.unstubAllEnvs());

const open = (key, { url = receiver.url, headers = {} } = {}) =>
  openExporter({ url, spoolDir: undefined, headers: { 'x-api-key': key, ...headers } });

async function leaveBacklog() {
  const { add, delivery, problems } = open('old');
  add(names(10));
  await expect.poll(() => problems.length, { timeout: 20_000 }).toBe(1);
  await delivery.shutdown(0);
}

async function runWith(key, { resource, ...destination } = {}) {
  const exporter = open(key, destination);
  exporter.delivery.add(makeSpan({ name: key, ...(resource && { resource: { attributes: resource } }) }));
  await exporter.delivery.shutdown(20_000);
  return exporter;
}

test.each([401, 403])("a backlog refused with %s goes out with the service's new key", async (status) => {
  statusOfOld = status;
  await leaveBacklog();
  const { delivery, problems } = await runWith('new');
  expect([delivery.counts(), problems]).toEqual([{ delivered: 11, pending: 0, dropped: 0 }, []]);
  expect(filesUnder(home)).toEqual([]);
});

async function expectStranded(key, options?) {
  const { delivery, problems } = await runWith(key, options);
  expect(received(receiver).filter((name) => name.startsWith('span'))).toEqual([]);
  expect(delivery.counts()).toEqual({ delivered: 1, pending: 0, dropped: 0, stranded: 10 });
  expect(problems).toEqual([{ kind: 'spool_orphaned', message: expect.stringContaining('spanledger spool --send') }]);
}

test.each([
  ['another service', () => ({ resource: { 'service.name': 'billing' } })],
  ['another environment', () => ({ resource: { 'service.name': 'checkout', 'deployment.environment.name': 'test' } })],
  ['another endpoint', () => ({ url: `${receiver.url}/other` })],
  ['another account in a header', () => ({ headers: { 'x-scope-orgid': 'globex' } })],
])('a refused backlog is counted, and not sent, by %s', async (_, options) => {
  await leaveBacklog();
  await expectStranded('new', options());
});

test('nor is a backlog whose key was never refused', async () => {
  statusOfOld = 503;
  await leaveBacklog();
  await expectStranded('new');
});

test('nor does it go with a key that was in use before the refusal', async () => {
  await runWith('neighbour');
  await leaveBacklog();
  await expectStranded('neighbour');
});

test('nor with any key, if the process had one for each of several accounts', async () => {
  const neighbour = open('neighbour');
  await leaveBacklog();
  await neighbour.delivery.shutdown(0);
  await expectStranded('new');
});

test.each(['', 'checkout'])(
  'a version 1 spool in the default folder of service %j is delivered whole',
  async (name) => {
    vi.stubEnv('OTEL_SERVICE_NAME', name);
    const hash = (value, length) => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, length);
    const folder = join(home, 'spanledger/spool', hash(name, 16), hash([receiver.url, [['x-api-key', 'new']]], 32));
    cpSync('test/tracer/export/fixtures/spool-v1', folder, { recursive: true });
    await runWith('new');
    expect(received(receiver)).toEqual(['first', 'new', 'second', 'third']);
  },
);
