import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import {
  filesUnder,
  names,
  openExporter,
  received,
  receiverForTest,
  stoppedReceiver,
} from '../tracer/export/helpers.js';
import { callAttributes, makeSpan } from '../tracer/export/spans.js';
import { cli, cliJson, tempFolder } from './helpers.js';

vi.setConfig({ testTimeout: 60_000 });
beforeEach(() => {
  for (const name of ['XDG_STATE_HOME', 'TMPDIR']) vi.stubEnv(name, tempFolder());
});
afterEach(() => vi.unstubAllEnvs());

async function openDefaultSpool() {
  const exporter = openExporter({ url: (await stoppedReceiver()).url, spoolDir: undefined });
  exporter.add(names(3, 'query'));
  exporter.add(names(2, 'call'), callAttributes());
  return exporter;
}

test('with nothing spooled, it says so', async () => {
  expect(await cli(['spool'])).toEqual({ status: 0, out: 'No spans are waiting.\n', err: '' });
});

test('it lists default spools, and sends one with the key in the environment', async () => {
  const { delivery } = await openDefaultSpool();
  expect((await cliJson(['spool'])).spools).toMatchObject([{ state: 'in use', spans: 5 }]);
  await delivery.shutdown(0);
  const { spools } = await cliJson(['spool']);
  expect(spools).toMatchObject([{ services: ['checkout'], state: 'waiting', spans: 5, calls: 2 }]);

  const receiver = await receiverForTest();
  vi.stubEnv('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', receiver.url);
  vi.stubEnv('OTEL_EXPORTER_OTLP_HEADERS', 'authorization=new');
  const sent = await cli(['spool', '--send', spools[0].folder]);
  expect(sent).toEqual({ status: 0, out: 'Sent 5 spans; 0 dropped; 0 left.\n', err: '' });
  expect(received(receiver)).toEqual([...names(2, 'call'), ...names(3, 'query')]);
  expect(receiver.attempts[0].headers.authorization).toBe('new');
  expect((await cliJson(['spool'])).spools).toEqual([]);
});

test('what is not sent stays, with the reason and status 1', async () => {
  const folder = tempFolder();
  cpSync('test/tracer/export/fixtures/spool-v1', folder, { recursive: true });
  const receiver = await receiverForTest({ respond: () => ({ status: 401, body: 'Unknown key' }) });
  vi.stubEnv('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT', receiver.url);
  const { status, out, err } = await cli(['spool', '--send', folder]);
  expect([status, out]).toEqual([1, 'Sent 0 spans; 0 dropped; 3 left.\n']);
  expect(err).toContain('Unknown key');
  expect((await cliJson(['spool', folder])).spools).toMatchObject([{ services: ['billing', 'checkout'], spans: 3 }]);
});

test('a service name stays text in the table', async () => {
  const { delivery, spoolDir } = openExporter({ url: (await stoppedReceiver()).url });
  delivery.add(makeSpan({ resource: { attributes: { 'service.name': '\u001b[2Jshop' } } }));
  await delivery.shutdown(0);
  expect((await cli(['spool', spoolDir])).out).toContain('\\u001b[2Jshop');
});

test('it needs a folder and an endpoint', async () => {
  const { delivery, spoolDir } = openExporter({ url: (await stoppedReceiver()).url });
  delivery.add(makeSpan());
  await delivery.shutdown(0);
  expect(await cli(['spool', '--send', spoolDir])).toMatchObject({
    status: 2,
    err: expect.stringContaining('ENDPOINT'),
  });
  expect(await cli(['spool', join(spoolDir, 'no')])).toMatchObject({
    status: 2,
    err: expect.stringContaining('not a folder'),
  });
  expect(filesUnder(spoolDir)).toHaveLength(1);
});
