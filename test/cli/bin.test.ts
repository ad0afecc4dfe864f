import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { call, cliJson, line, tempFile, tempFolder } from './helpers.js';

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
