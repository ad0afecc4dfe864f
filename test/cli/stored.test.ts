import { expect, test } from 'vitest';
import { cli, cliJson, parseLines, STORED } from './helpers.js';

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
    unverifiable: 0,
    checks: { handoffs: { verified: 1 }, state_links: { verified: 2 }, state_patches: { verified: 2 } },
  });
});
