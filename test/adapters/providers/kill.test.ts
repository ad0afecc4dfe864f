import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { stageFor } from '../../support/stage.js';

test("a call that waits for a framework's span survives a kill, and one that has waited is sent once", async () => {
  const stage = await stageFor(join(import.meta.dirname, 'killed-app.ts'));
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
