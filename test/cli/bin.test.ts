import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { call, cli, cliJson, line, tempFile, tempFolder } from './helpers.js';

const root = mkdtempSync(join(tmpdir(), 'spanledger-bin-'));
const bin = join(root, 'dist/cli/main.js');

beforeAll(async () => {
  const layout = { bundle: true, platform: 'node', format: 'esm', packages: 'external' };
  await build({ ...layout, entryPoints: ['src/cli/main.ts'], outfile: bin, external: ['./load-table.cjs'] });
  copyFileSync('src/core/pricing/load-table.cjs', join(root, 'dist/cli/load-table.cjs'));
  copyFileSync('package.json', join(root, 'package.json'));
  symlinkSync(resolve('node_modules'), join(root, 'node_modules'));
});
afterAll(() => rmSync(root, { recursive: true }));

function start(...args) {
  const child = spawn(process.execPath, [bin, ...args]);
  onTestFinished(() => void child.kill('SIGKILL'));
  const ended = Promise.all([once(child, 'close'), text(child.stderr)]).then(([[status], err]) => ({ status, err }));
  return { child, ended };
}

test('events ends quietly when its reader leaves', async () => {
  const { child, ended } = start('events', tempFile(Array.from({ length: 5000 }, () => line(call())).join('')));
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await ended).toEqual({ status: 0, err: '' });
});

test('verify keeps its failing status when its reader has left', async () => {
  const { child, ended } = start('verify');
  child.stdout.destroy();
  child.stdin.end(line(call({ 'spanledger.cost_usd': -1 })));
  expect(await ended).toEqual({ status: 1, err: '' });
});

test('what serve acknowledged survives SIGKILL, and SIGINT and SIGTERM end it cleanly', async () => {
  const dataDir = tempFolder();
  for (const signal of ['SIGKILL', 'SIGINT', 'SIGTERM']) {
    const { child, ended } = start('serve', '--port', '0', '--data-dir', dataDir);
    const [url] = /http:\/\/127\.0\.0\.1:\d+\/v1\/traces/.exec(await once(child.stdout, 'data'));
    await fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body: line(call()) });
    child.kill(signal);
    expect(await ended).toEqual({ status: signal === 'SIGKILL' ? null : 0, err: '' });
  }
  expect((await cliJson(['report', dataDir])).totals).toMatchObject([{ calls: 3 }]);
});

const urlOf = async (child) => /http:\S+\/v1\/traces/.exec(await once(child.stdout, 'data'))[0];
const post = (url, body) => fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
const someCalls = (count) =>
  line(...Array.from({ length: count }, () => call({}, { traceId: randomBytes(16).toString('hex') })));

test('kills while receiving and while saving the index lose no acknowledged call, and count none twice', async () => {
  const dataDir = tempFolder();
  let [acknowledged, unanswered] = [0, someCalls(200)];
  // After SIGTERM the server saves its index, and the kill falls somewhere in that.
  for (const [signal, millis] of [
    ['SIGKILL', 0],
    ['SIGTERM', 15],
    ['SIGTERM', 60],
    ['SIGTERM', 250],
  ]) {
    const { child, ended } = start('serve', '--port', '0', '--data-dir', dataDir);
    const url = await urlOf(child);
    for (let sent = 0; (await post(url, unanswered).catch(() => ({}))).ok; sent++) {
      [acknowledged, unanswered] = [acknowledged + 200, someCalls(200)];
      if (sent === 2)
        void setTimeout(3)
          .then(() => child.kill(signal) && setTimeout(millis))
          .then(() => child.kill('SIGKILL'));
    }
    await ended;
    const { totals, status } = await cliJson(['report', dataDir]);
    expect([status, [0, 200]]).toEqual([0, expect.arrayContaining([totals[0].calls - acknowledged])]);
  }
  expect((await cliJson(['report', dataDir, '-'], unanswered)).totals[0].calls).toBe(acknowledged + 200);
}, 180_000);

test('when no more can be written, requests are refused and all that was acknowledged stays whole', async () => {
  const dataDir = tempFolder();
  // A limit on file size cuts a write short, as a full disk does.
  const command = [
    '-c',
    'ulimit -f 64; exec "$@"',
    'sh',
    process.execPath,
    bin,
    'serve',
    '--port',
    '0',
    '--data-dir',
    dataDir,
  ];
  const child = spawn('sh', command);
  onTestFinished(() => void child.kill('SIGKILL'));
  const url = await urlOf(child);
  let [calls, response] = [-200, { ok: true }];
  for (; response.ok; calls += 200) response = await post(url, someCalls(200));
  expect([response.status, calls > 0]).toEqual([503, true]);
  expect((await (await fetch(new URL('/api/costs', url))).json()).total.calls).toBe(calls);

  const second = await cli(['serve', '--port', '0', '--data-dir', dataDir]);
  expect(second).toMatchObject({ status: 2, err: expect.stringContaining('Another spanledger serve is using') });
  child.kill('SIGTERM');
  await once(child, 'close');
  expect(await cliJson(['report', dataDir])).toMatchObject({ status: 0, err: '', totals: [{ calls }] });
}, 120_000);

test('without DuckDB, report says what to install and events still works', async () => {
  const bare = tempFolder();
  for (const name of ['dist', 'package.json']) cpSync(join(root, name), join(bare, name), { recursive: true });
  mkdirSync(join(bare, 'node_modules'));
  for (const name of readdirSync('node_modules').filter((each) => each !== '@duckdb')) {
    symlinkSync(resolve('node_modules', name), join(bare, 'node_modules', name));
  }
  async function run(command) {
    const child = spawn(process.execPath, [join(bare, 'dist/cli/main.js'), command, tempFile(line(call()))], {
      env: {},
    });
    const [[status], out, err] = await Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]);
    return { status, out, err };
  }
  expect(await run('report')).toMatchObject({
    status: 2,
    err: expect.stringContaining('npm install @duckdb/node-api'),
  });
  expect(await run('events')).toMatchObject({ status: 0, out: expect.stringContaining('cost.record') });
}, 60_000);
