import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { cli, cliJson } from '../../cli/helpers.js';
import { modelSpan, NOON, runSpan, serveEmpty, span } from '../../server/support.js';

/** A run of so many days ago, with its age in its content. */
function runOf(age) {
  const common = { trace: age + 1, start: Date.now() - NOON - age * 86_400_000 };
  const secret = `secret ${age}.`;
  const python = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': 'gpt-4o',
    'gen_ai.provider.name': 'openai',
  };
  const usage = { 'gen_ai.usage.input_tokens': 1000, 'gen_ai.usage.output_tokens': 100 };
  return [
    { ...runSpan({ ...common, id: 1, 'spanledger.input': JSON.stringify(secret) }), status: { message: secret } },
    modelSpan({ ...common, id: 2, parent: 1, usd: 1, 'gen_ai.output.messages': secret }),
    { ...span({ ...common, id: 3, parent: 1, ...python, ...usage, question: secret }), events: [{ name: secret }] },
  ];
}

async function serveAges(options) {
  const served = await serveEmpty(options);
  onTestFinished(served.stop);
  const { dataDir } = served;
  for (const age of [40, 10, 0]) await served.post(...runOf(age));

  /** Which secrets are in the record, and in the index's files, rows that were replaced included. */
  async function secrets() {
    await served.store().upkeep();
    const names = readdirSync(dataDir).filter((name) => name.endsWith('.gz'));
    const record = names.map((name) => gunzipSync(readFileSync(join(dataDir, name)))).join();
    const outlines = await served
      .store()
      .read(({ database }) => database.all(`SELECT outlines FROM '${dataDir}/.index/*-traces.parquet'`));
    return [record, JSON.stringify(outlines)].map((text) => [...new Set(text.match(/secret \d+/g))].sort().join());
  }
  return { ...served, secrets, dollars: async () => (await cliJson(['report', dataDir])).totals[0].cost_usd };
}

test('nothing is deleted by default; then old spans go, and the content of less old ones', async () => {
  const { secrets, dollars, restart, post, get } = await serveAges();
  expect(await secrets()).toEqual(Array(2).fill('secret 0,secret 10,secret 40'));
  expect(await dollars()).toBe(3.0105);

  await restart(undefined, { keepDays: 30, keepContentDays: 7 });
  expect(await secrets()).toEqual(['secret 0', 'secret 0']);
  expect(await dollars()).toBe(2.007);

  await post(...runOf(50), ...runOf(9), ...runOf(1));
  expect(await secrets()).toEqual(Array(2).fill('secret 0,secret 1'));
  expect((await get('runs')).items.map(({ preview }) => preview)).toEqual([
    'secret 0.',
    'secret 1.',
    undefined,
    undefined,
  ]);
});

test('with 0 days of content none is stored, and the figures are the same', async () => {
  const { secrets, dollars, dataDir } = await serveAges({ keepContentDays: 0 });
  expect((await cli(['events', dataDir])).out).not.toContain('secret');
  expect(await secrets()).toEqual(['', '']);
  expect(await dollars()).toBe(3.0105);
});

test.each(['0', '-1', '1.5'])('--keep-days %s is refused', async (days) => {
  expect(await cli(['serve', '--keep-days', days])).toMatchObject({
    status: 2,
    err: expect.stringContaining('from 1'),
  });
});
