import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { stageFor } from '../../../support/stage.js';
import { CHAT_USD } from '../libraries/helpers.js';

test('a call that is waiting for another layer survives a kill, and one that has waited is sent once', async () => {
  const stage = await stageFor(join(import.meta.dirname, 'killed-app.ts'));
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
