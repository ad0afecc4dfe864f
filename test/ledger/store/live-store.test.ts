import { cpSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { MAX_TRACE_SPANS } from '../../../src/ledger/store/trace-table.js';
import { startInspector } from '../../../src/server/server.js';
import { cliJson, line, tempFolder } from '../../cli/helpers.js';
import { hex, modelSpan, runSpan, serveEmpty, span } from '../../server/support.js';

const callIn = (trace, id = 2) => modelSpan({ trace, id, parent: 1, usd: 1 });
const pathsIn = (folder, ending) =>
  readdirSync(folder).flatMap((name) => (name.endsWith(ending) ? join(folder, name) : []));

/** A server whose index has been saved with three calls in it. */
async function serveSaved() {
  const served = await serveEmpty();
  onTestFinished(served.stop);
  for (const trace of [1, 2, 3]) await served.post(callIn(trace));
  await served.store().upkeep();
  const reported = async (folder = served.dataDir) => (await cliJson(['report', folder])).totals[0].cost_usd;
  async function dollars() {
    await served.get('costs');
    await served.store().upkeep();
    return [(await served.get('costs')).total.usd, await reported()];
  }
  return { ...served, index: join(served.dataDir, '.index'), reported, dollars };
}

function flipByte(path, position) {
  const bytes = readFileSync(path);
  bytes[position ?? bytes.length >> 1] ^= 0x10;
  writeFileSync(path, bytes);
}

test('a command sees what is not yet saved, and a saved trace grows and takes repeats', async () => {
  const { post, get, reported, restart, dollars } = await serveSaved();
  await post(callIn(1), callIn(1, 3), runSpan({ id: 1 }));
  expect(await reported()).toBe(4);
  await restart();
  await post(callIn(1), callIn(2));
  expect(await dollars()).toEqual([4, 4]);
  expect((await get('runs', { status: 'succeeded' })).items).toMatchObject([{ spans: 3, spend: { usd: 2 } }]);
});

test.each([
  ['a changed byte', (index) => flipByte(pathsIn(index, 'calls.parquet')[0])],
  ['a cut file', (index) => truncateSync(pathsIn(index, 'traces.parquet')[0], 10)],
  ['a changed manifest and lock', (index) => ['manifest', 'lock'].map((name) => flipByte(join(index, name), 8))],
  ['no folder', (index) => rmSync(index, { recursive: true })],
])('an index with %s gives the right totals, under a running server and at its start', async (_, damage) => {
  const { index, reported, dollars, post, restart } = await serveSaved();
  damage(index);
  expect(await reported()).toBe(3);
  await post(callIn(1), callIn(4));
  expect(await dollars()).toEqual([4, 4]);
  await restart(() => damage(index));
  expect(await dollars()).toEqual([4, 4]);
});

test('a span stays while any file has it, and goes with the last', async () => {
  const { dataDir, post, restart, dollars } = await serveSaved();
  const [first] = pathsIn(dataDir, '.gz');
  await restart();
  await post(callIn(1), callIn(2, 3));
  expect(await dollars()).toEqual([4, 4]);
  rmSync(first);
  expect(await dollars()).toEqual([2, 2]);
});

test('a copied folder is read whatever its name, and a command writes nothing in it', async () => {
  const { dataDir, reported } = await serveSaved();
  const copy = join(tempFolder(), "org=it's [a] *copy");
  cpSync(dataDir, copy, { recursive: true });
  writeFileSync(join(copy, 'more.jsonl'), line(callIn(1), callIn(1, 3)));
  const before = readdirSync(copy, { recursive: true });
  expect(await reported(copy)).toBe(4);
  expect(readdirSync(copy, { recursive: true })).toEqual(before);
});

test('damage in the record costs one request, and every report says so', async () => {
  const { dataDir, restart, store } = await serveSaved();
  await restart(() => flipByte(pathsIn(dataDir, '.gz')[0]));
  await store().upkeep();
  const expected = { status: 2, totals: [{ calls: 2 }], err: expect.stringContaining('damaged gzip') };
  expect(await cliJson(['report', dataDir])).toMatchObject(expected);
});

test('answers say so until the index has caught up', async () => {
  const { dataDir, store, get } = await serveSaved();
  writeFileSync(join(dataDir, '.new'), Array.from({ length: 30 }, (_, index) => line(callIn(10 + index))).join(''));
  renameSync(join(dataDir, '.new'), join(dataDir, 'new.jsonl'));
  const count = ({ database }) => database.one('SELECT count(*) AS calls FROM store.calls');
  const done = store().upkeep();
  while (!store().catchingUp) await new Promise(setImmediate);
  expect(await store().answer(count)).toEqual({ calls: 3, catchingUp: true });
  await done;
  const { total, catchingUp } = await get('costs');
  expect([total.calls, catchingUp]).toEqual([33, undefined]);
});

test('a second server on the folder is refused', async () => {
  const { dataDir } = await serveSaved();
  await expect(startInspector({ port: 0, dataDir })).rejects.toThrow('Another spanledger serve is using');
});

test('a run that was given up as idle and then succeeds is shown as succeeded', async () => {
  const { post, get } = await serveSaved();
  await post(runSpan({ id: 1, status: 'incomplete' }));
  const late = { 'spanledger.late_end_of': hex(1), 'spanledger.run_status': 'succeeded' };
  await post(span({ id: 9, parent: 1, kind: 'step', start: 5000, end: 5000, ...late }));
  expect((await get('runs', { status: 'succeeded' })).items).toMatchObject([{ spanId: hex(1), duration: 5000 }]);
});

test('a trace too long to keep whole still counts each call once', async () => {
  const filler = Array.from({ length: MAX_TRACE_SPANS }, (_, index) => span({ id: 10 + index }));
  const calls = [callIn(1, 2), callIn(1, 3)];
  const input = line(calls[0], ...filler, calls[1]) + line(...calls);
  expect((await cliJson(['report'], input)).totals).toMatchObject([{ calls: 2 }]);
}, 120_000);

test('many small saves are merged, and a trace that grew in each stays one run', async () => {
  const { post, store, get, index, dollars } = await serveSaved();
  for (let id = 3; id < 15; id++) {
    await post(callIn(1, id));
    await store().upkeep();
  }
  expect(await dollars()).toEqual([15, 15]);
  expect((await get('runs')).total).toBe(3);
  expect(pathsIn(index, 'calls.parquet').length).toBeLessThan(10);
});

test('a report has a count that only one saved or unsaved call has', async () => {
  const { post, store, dataDir, restart } = await serveSaved();
  await post(modelSpan({ trace: 4, id: 2, usd: 1, 'gen_ai.usage.cache_read.input_tokens': 40 }));
  const totals = async () => (await cliJson(['report', dataDir])).totals;
  expect(await totals()).toMatchObject([{ calls: 4, cached_tokens: 40, reasoning_tokens: 0 }]);
  await store().upkeep();
  await restart();
  await post(callIn(5));
  expect(await totals()).toMatchObject([{ calls: 5, cached_tokens: 40, reasoning_tokens: 0 }]);
});
