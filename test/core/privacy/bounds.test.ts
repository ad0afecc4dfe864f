import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildSync } from 'esbuild';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { snapshot } from '../../../src/core/json/snapshot.js';
import { createRecorder } from '../../../src/index.js';
import { cliJson, lineOf } from '../../cli/helpers.js';
import { startTracing } from '../../support/tracing.js';

let outfile: string;

beforeAll(() => {
  const folder = mkdtempSync(join(tmpdir(), 'spanledger-test-'));
  outfile = join(folder, 'app.cjs');
  const entryPoints = ['test/core/privacy/large-values.ts'];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', logLevel: 'error' });
  return () => rmSync(folder, { recursive: true });
}, 60_000);

test.each([
  ['chunks', 'off'],
  ['chunks', 'on'],
  ['chunks', 'redacted'],
  ['files', 'off'],
  ['branches', 'on'],
])(
  'a host with a 256 MiB heap survives shared %s, content %s, and is told',
  { timeout: 120_000 },
  async (shape, content) => {
    const args = ['--max-old-space-size=256', outfile, shape, content];
    const { stdout, stderr } = await promisify(execFile)(process.execPath, args);
    expect(stderr).toBe('');
    expect(JSON.parse(stdout)).toEqual({
      handoff: { reported: true, partial: ['agent.handoff'] },
      hashContext: { reported: true, partial: [] },
      history: { reported: content !== 'off', partial: [] },
      // The bus holds JSON, so there the placeholders of bytes are the state itself.
      agUi: { reported: true, partial: shape === 'files' ? [] : ['agent.state.change'] },
      langGraph: { reported: true, partial: ['agent.handoff', 'agent.state.change'] },
    });
  },
);

test('slow getters are given up after a second', () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const slow = {
    get field() {
      return now++;
    },
  };
  expect(snapshot(Array(100_000).fill(slow)).cut).toBe(true);
  expect(now).toBeLessThan(1300);
});

test('a string past the limit costs only itself', () => {
  const { json } = snapshot({ text: 'x'.repeat(20_000_000), id: 7 });
  expect(json).toEqual({ text: '[Too large: 20000000 characters]', id: 7 });
});

test('verify does not pass a hash that covers only a part', async () => {
  const tracing = startTracing({ captureContent: true, redact: (value) => value });
  createRecorder({ framework: 'loop' }).handoff({ from: 'a', to: 'b', context: ['x'.repeat(20_000_000)] });
  const { status, checks } = await cliJson(['verify'], lineOf(await tracing.exported()));
  expect([status, checks.handoffs.reasons]).toEqual([0, { 'the hash covers only part of the value': 1 }]);
});
