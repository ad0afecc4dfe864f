import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openStage } from '../../tracer/export/scenarios.js';

test("a call that waits for a framework's span survives a kill, and one that has waited is sent once", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'spanledger-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const app = join(folder, 'app.cjs');
  const entryPoints = [join(import.meta.dirname, 'killed-app.ts')];
  buildSync({ entryPoints, outfile: app, bundle: true, platform: 'node', logLevel: 'error' });
  const stage = await openStage({ app });
  onTestFinished(() => stage.close());
  const bills = [];
  stage.respond = ({ spans }) => {
    for (const { attributes } of spans) {
      const read = (name) => Object.values(attributes.find(({ key }) => key === name)?.value ?? {})[0];
      const keys = ['gen_ai.response.id', 'spanledger.cost_usd', 'spanledger.org_id', 'spanledger.label.feature'];
      if (read('spanledger.cost_usd')) bills.push(keys.map(read));
    }
  };

  expect(await stage.start({ dies: true }).exited).toEqual([null, 'SIGKILL']);
  stage.start({});
  await vi.waitFor(() => expect(bills.length).toBeGreaterThan(2), 30_000);
  await stage.finish();
  // At $2.50 a million input tokens.
  expect(bills.sort()).toEqual([
    ['direct', 0.005, 'acme', undefined],
    ['own', 0.0025, 'acme', undefined],
    ['waiting', 0.01, 'acme', 'search'],
  ]);
}, 60_000);
