import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { keyPathOf } from '../../../src/ledger/audit/seals/key-file.js';
import { LiveStore } from '../../../src/ledger/store/live-store.js';
import { cli, cliJson, tempFolder } from '../../cli/helpers.js';
import {
  bytesIn,
  copyOf,
  copyWith,
  dayAgo,
  filesIn,
  linesOf,
  orgOf,
  publicKey,
  rawRunOf,
  recordFiles,
  runOf,
  sealedStore,
  serving,
  spansIn,
  stopped,
  verify,
} from './support.js';

const twoTenants = () => [runOf('acme'), runOf('globex'), runOf('acme', { day: dayAgo(9) }), rawRunOf('acme')];
const restart = async (dataDir, options = {}) =>
  (await LiveStore.open({ dataDir, onWarning() {}, ...options })).close();

/** Changes the text or number at any place in a span. */
function editValue(span, pick) {
  const places = [];
  const visit = (holder) => {
    for (const [key, value] of Object.entries(holder))
      typeof value === 'object' ? visit(value) : places.push([holder, key]);
  };
  visit(span);
  const [holder, key] = places[pick % places.length];
  const value = holder[key];
  holder[key] = typeof value === 'number' ? value + 1 : value.slice(0, -1) + (value.endsWith('1') ? '2' : '1');
}

test('any edit, insertion, removal or truncation of a sealed store is caught', async () => {
  const store = await sealedStore(...twoTenants());
  expect(await verify(store)).toMatchObject({ status: 0, checks: { seals: { verified: 15, unverifiable: 0 } } });
  const edits = {
    edit: (spans, at, pick) => editValue(spans[at], pick),
    remove: (spans, at) => spans.splice(at, 1),
    truncate: (spans, at) => spans.splice(Math.max(1, at)),
    insert: (spans, at, pick) => spans.splice(at + (pick % 2), 0, ...runOf('acme')),
    conflict(spans, at, pick) {
      spans.push(structuredClone(spans[at]));
      editValue(spans.at(-1), pick);
    },
  };
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom('edit', 'edit', ...Object.keys(edits)),
      fc.nat(14),
      fc.nat(),
      async (kind, at, pick) => {
        const spans = spansIn(store);
        edits[kind](spans, at, pick);
        const { status, checks } = await verify(copyWith(store, spans));
        expect([status, checks.seals.mismatched > 0]).toEqual([1, true]);
      },
    ),
    { seed: 17, numRuns: 60, endOnFailure: true },
  );
});

test('any changed byte of the seals is caught', async () => {
  const store = await sealedStore(...twoTenants());
  await fc.assert(
    fc.asyncProperty(fc.nat(), fc.nat(), async (file, at) => {
      const copy = copyOf(store);
      const files = filesIn(join(copy, '.seals')).filter((path) => !/(lock|tenants)$/.test(path));
      const path = files[file % files.length];
      const bytes = readFileSync(path);
      bytes[at % (bytes.length - 1)] ^= 0x41;
      writeFileSync(path, bytes);
      expect((await verify(copy)).status).toBe(1);
    }),
    { seed: 17, numRuns: 60, endOnFailure: true },
  );
});

test('repeats, reordered lines and compression raise no alarm', async () => {
  const requests = twoTenants();
  const store = await sealedStore(...requests, requests[0]);
  const spans = requests.flat();
  await fc.assert(
    fc.asyncProperty(
      fc.shuffledSubarray(spans, { minLength: spans.length }),
      fc.subarray(spans),
      async (all, again) => {
        const copy = copyWith(store, again);
        writeFileSync(join(copy, 'all.jsonl.gz'), gzipSync(linesOf(all)));
        expect(await verify(copy)).toMatchObject({ status: 0, mismatched: 0 });
      },
    ),
    { seed: 17, numRuns: 10, endOnFailure: true },
  );
});

test('the loss of a whole tenant, or of everything, is named', async () => {
  const store = await sealedStore(...twoTenants());
  const copy = copyWith(
    store,
    spansIn(store).filter((span) => orgOf(span) !== 'globex'),
  );
  const { status, out } = await cli(['verify', copy]);
  expect([status, out]).toEqual([
    1,
    expect.stringContaining(`tenant "globex", ${dayAgo(1)}: 4 sealed span(s) have been removed`),
  ]);
  rmSync(join(copy, 'traces.jsonl'));
  expect((await verify(copy)).checks.seals.mismatched).toBe(15);
});

test('seals made again by a forger, or removed before a restart, do not pass', async () => {
  const store = await sealedStore(...twoTenants());
  const forged = copyWith(store, spansIn(store).slice(4));
  rmSync(join(forged, '.seals'), { recursive: true });
  expect((await verify(forged)).mismatches[0].reason).toBe('there are no seals');
  await cli(['seal', forged, '--signing-key', join(tempFolder(), 'key')]);
  await restart(forged);
  expect((await verify(forged)).mismatches[0].reason).toContain('not by the key that was given');

  rmSync(join(store, '.seals'), { recursive: true });
  await restart(store);
  expect((await verify(store)).checks.seals).toMatchObject({ verified: 0, mismatched: 15 });
});

test('a kill between append and seal raises no alarm, and the next start seals the rest', async () => {
  const served = await serving([runOf('acme')]);
  served.store().seals.commit();
  await served.post(...runOf('globex', { day: dayAgo(3) }));
  expect(served.store().seals.state).toMatchObject({ status: 'waiting', key: publicKey() });
  const killed = copyOf(served.dataDir);
  appendFileSync(join(killed, '.seals/log'), '{"type":"batch"}\t0 0 0\n{"ty');
  appendFileSync(join(killed, '.seals/days', `${dayAgo(1)}.0`), 'torn');
  const { status, checks } = await verify(killed);
  expect([status, checks.seals]).toMatchObject([0, { verified: 4, unverifiable: 4 }]);
  expect(Object.keys(checks.seals.reasons)[0]).toContain('is unsealed');

  const [path] = recordFiles(killed);
  const inserted = copyOf(killed);
  writeFileSync(path.replace(killed, inserted), gzipSync(linesOf([...runOf('acme'), ...spansIn(killed)])));
  expect((await verify(inserted)).checks.seals.mismatched).toBe(4);

  await restart(killed);
  expect(await verify(killed)).toMatchObject({ status: 0, checks: { seals: { verified: 8, unverifiable: 0 } } });
});

test('a server seals within a minute, and catches up after it could not', async () => {
  vi.useFakeTimers({ toFake: ['setInterval'] });
  const warnings: string[] = [];
  const served = await serving([runOf('acme')], { onWarning: (text) => warnings.push(text) });
  try {
    const blocker = join(served.dataDir, '.seals/checkpoint.new');
    cpSync(tempFolder(), blocker, { recursive: true });
    vi.advanceTimersByTime(30_000);
    await served.post(...runOf('globex'));
    expect([served.store().seals.state.status, warnings]).toEqual([
      'failing',
      [expect.stringContaining('stored but not sealed')],
    ]);
    rmSync(blocker, { recursive: true });
    vi.advanceTimersByTime(30_000);
    await served.store().seals.ready();
    await served.post(...runOf('acme'));
    vi.advanceTimersByTime(60_000);
    expect((await verify(served.dataDir)).checks.seals).toMatchObject({ verified: 12, unverifiable: 0, mismatched: 0 });
  } finally {
    vi.useRealTimers();
  }
});

test("seal adds a collector's new spans, and an earlier checkpoint shows whether the seals only grew", async () => {
  const [folder, earlier] = [tempFolder(), join(tempFolder(), 'checkpoint')];
  const file = join(folder, 'traces.jsonl');
  writeFileSync(file, linesOf(runOf('acme')));
  expect((await cli(['seal', file])).out).toContain('4 new span(s)');
  const rolledBack = copyOf(folder);
  appendFileSync(file, linesOf(runOf('acme', { day: dayAgo(5) })));
  expect((await verify(file)).status).toBe(1);
  expect(await verify(file, '--allow-unsealed')).toMatchObject({ status: 0, checks: { seals: { unverifiable: 4 } } });
  expect((await cli(['seal', folder])).out).toContain('4 new span(s), beside 4');
  cpSync(join(folder, '.seals/checkpoint'), earlier);
  appendFileSync(file, linesOf(runOf('globex')));
  await cli(['seal', folder]);
  expect(await verify(folder, '--since', earlier)).toMatchObject({
    status: 0,
    checks: { checkpoints: { verified: 2 } },
  });

  appendFileSync(join(rolledBack, 'traces.jsonl'), linesOf([...runOf('globex'), ...runOf('initech')]));
  await cli(['seal', rolledBack]);
  expect((await verify(rolledBack)).status).toBe(0);
  expect((await verify(rolledBack, '--since', earlier)).mismatches[0].reason).toContain('rewritten or cut short');
});

test('the key is private, stays outside the data, and changes only when the old one is named', async () => {
  const store = await sealedStore(runOf('acme'));
  expect(statSync(keyPathOf({})).mode & 0o777).toBe(0o600);
  expect(bytesIn(store)).not.toContain('PRIVATE');
  expect((await cli(['seal', store, '--signing-key', join(store, 'key')])).err).toContain('inside the data folder');
  expect(existsSync(join(store, 'key'))).toBe(false);

  const withNewKey = ['seal', store, '--signing-key', join(tempFolder(), 'key')];
  expect(await cli(withNewKey)).toMatchObject({ status: 2, err: expect.stringContaining('sealed with another key') });
  const [, key] = /Public key: +(.*)/.exec((await cli([...withNewKey, '--previous-key', publicKey()])).out) ?? [];
  expect(await cliJson(['verify', store, '--key', key])).toMatchObject({
    status: 0,
    notes: [{ type: 'key', previous: publicKey() }],
  });
  expect((await verify(store)).status).toBe(1);
});

test('retention raises no alarm, frees the seals of its days, and hides no other deletion', async () => {
  const served = await serving([...twoTenants(), runOf('acme', { day: dayAgo(4), user: 'bob' })]);
  await served.restart(undefined, { keepDays: 6, keepContentDays: 2 });
  await served.store().upkeep();
  await served.post(...runOf('late', { day: dayAgo(9) }));
  await served.store().upkeep();
  expect(readdirSync(join(served.dataDir, '.seals/days'))).toEqual([`${dayAgo(4)}.0`, `${dayAgo(1)}.0`]);
  expect(bytesIn(served.dataDir)).not.toContain('answer for bob');
  const store = await stopped(served);
  expect(await verify(store)).toMatchObject({ status: 0, checks: { seals: { verified: 15, unverifiable: 8 } } });

  const spans = spansIn(store);
  const stripped = spans.findIndex(({ attributes }) => JSON.stringify(attributes).includes('bob'));
  expect((await verify(copyWith(store, spans.toSpliced(stripped, 1)))).checks.seals.mismatched).toBe(1);
  spans[stripped].name = 'edited';
  expect((await verify(copyWith(store, spans))).status).toBe(1);
});

test('the expiry of content does not seal an edit', async () => {
  const store = await sealedStore(runOf('acme', { day: dayAgo(4) }));
  const spans = spansIn(store);
  spans[0].name = 'edited';
  writeFileSync(recordFiles(store)[0].replace(/\.gz$/, ''), linesOf(spans));
  rmSync(recordFiles(store)[1]);
  const live = await LiveStore.open({ dataDir: store, keepContentDays: 1, onWarning() {} });
  await live.upkeep().finally(() => live.close());
  expect(bytesIn(store)).not.toContain('answer for');
  expect((await verify(store)).checks.seals).toMatchObject({ verified: 3, mismatched: 2 });
});
