import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startServer } from '../server/receiver/helpers.js';
import { cli, cliJson, parseLines, STORED, tempFolder } from './helpers.js';

// `spanledger serve` 0.1 wrote this file. Never edit or regenerate it: add one for each later format.

test('a file stored by 0.1 gives all its events', async () => {
  const { status, err, out } = await cli(['events', STORED]);
  const events = parseLines(out);
  expect([status, err]).toEqual([0, '']);
  expect(events.map((event) => `${event.org_id} ${event.event_type}`).sort()).toEqual([
    'acme agent.handoff',
    'acme agent.input',
    'acme agent.output',
    'acme agent.state.change',
    'acme agent.state.change',
    'acme cost.record',
    'acme model.invoke',
    'acme tool.call',
    'globex cost.record',
    'globex model.invoke',
  ]);
  const input = events.find((event) => event.event_type === 'agent.input');
  expect(input.payload.content.message).toBe('Where is order 1042? – Zoë');
});

test('a file stored by 0.1 gives its bill and verifies', async () => {
  // 1,000 and 100 tokens at 2 and 10 dollars a million.
  expect((await cliJson(['report', STORED])).rows).toMatchObject([
    { org: 'acme', calls: 1, total_tokens: 1100, cost_usd: 0.003 },
    { org: 'globex', calls: 1, total_tokens: 55, cost_usd: 'unavailable' },
  ]);
  expect(await cliJson(['verify', STORED])).toMatchObject({
    status: 0,
    mismatched: 0,
    checks: { handoffs: { verified: 1 }, state_links: { verified: 2 }, state_patches: { verified: 2 } },
  });
});

test('a folder stored by 0.1 has the totals that 0.1 printed, before and after a server has indexed it', async () => {
  const printed = [
    'acme,gpt-4o,agent,2,1200,400,120,1320,0.0037,0,0,0,0',
    'acme,mystery,agent,1,1000,0,100,1100,unavailable,0,1,0,0',
    'globex,own,agent,1,1000,0,100,1100,0.25,0,0,0,0',
    'globex,silent,agent,1,unavailable,unavailable,unavailable,unavailable,unavailable,0,0,1,0',
    'globex,,agent,0,0,0,0,0,1.5,2,0,0,0',
    ',gpt-4o,agent,1,1000,0,100,1100,0.0035,0,0,0,1',
  ];
  const dataDir = tempFolder();
  cpSync(new URL('fixtures/folder-0.1', import.meta.url), dataDir, { recursive: true });
  async function reported() {
    const { out } = await cli(['report', dataDir, '--by', 'org,model', '--format', 'csv']);
    const rows = out.trimEnd().split('\n').slice(1);
    return rows.map((row) => row.split(',').slice(0, 13).join());
  }
  expect(await reported()).toEqual(printed);
  const server = await startServer({ dataDir });
  await server.store.upkeep();
  const { total } = await (await fetch(`${server.url}/api/costs`)).json();
  expect(total).toMatchObject({ calls: 6, usd: 1.7572 });
  expect(await reported()).toEqual(printed);
});
