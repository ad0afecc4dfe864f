import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openStage } from '../../../tracer/export/scenarios.js';
import { CHAT_USD } from '../libraries/helpers.js';

test('a call that is waiting for another layer survives a kill, and one that has waited is sent once', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'spanledger-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const app = join(folder, 'app.cjs');
  const entryPoints = [join(import.meta.dirname, 'killed-app.ts')];
  buildSync({ entryPoints, outfile: app, bundle: true, platform: 'node', logLevel: 'error' });
  const stage = await openStage({ app });
  onTestFinished(() => stage.close());
  const costs = [];
  stage.respond = ({ spans }) => {
    const attributes = spans.flatMap((span) => span.attributes);
    for (const { key, value } of attributes) if (key === 'spanledger.cost_usd') costs.push(value.doubleValue);
  };

  expect(await stage.start({ dies: true }).exited).toEqual([null, 'SIGKILL']);
  stage.start({});
  await vi.waitFor(() => expect(costs.length).toBeGreaterThan(1), 30_000);
  await stage.finish();
  expect(costs).toEqual([CHAT_USD, CHAT_USD]);
}, 60_000);
