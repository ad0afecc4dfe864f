import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { trace } from '@opentelemetry/api';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { expect, test, vi } from 'vitest';
import { recordEvaluation } from '../../../src/evals/index.js';
import { createRecorder, withLabels } from '../../../src/index.js';
import { writePlan } from '../../../src/ledger/audit/erasure.js';
import { LiveSeals } from '../../../src/ledger/audit/seals/live-seals.js';
import { Signer } from '../../../src/ledger/audit/seals/signed-note.js';
import { cli, cliJson, tempFolder } from '../../cli/helpers.js';
import { startTracing } from '../../support/tracing.js';
import {
  bytesIn,
  copyOf,
  copyWith,
  dayAgo,
  linesOf,
  rawRunOf,
  runOf,
  sealedStore,
  serving,
  spanOf,
  spansIn,
  stopped,
  verify,
} from './support.js';

const requests = () => [
  [...runOf('acme'), ...runOf('globex', { user: 'cat' })],
  runOf('acme', { user: 'bob' }),
  rawRunOf('acme'),
];
const bill = async (store) => (await cli(['report', store, '--format', 'csv'])).out;
/** The index is compressed, so its text is looked for through a query too. */
const indexed = async (store) => (await cli(['sql', 'select * from store.traces', store, '--format', 'json'])).out;

test('erasing a tenant asks first, leaves no byte of it, and leaves the rest verifiable', async () => {
  const store = await sealedStore(...requests());
  const declined = await cli(['erase', store, '--org', 'acme'], 'n\n');
  expect([declined.status, declined.out]).toEqual([2, expect.stringContaining('11 span(s) of tenant "acme"')]);
  expect(spansIn(store)).toHaveLength(15);

  expect(await cli(['erase', store, '--org', 'acme'], 'y\n')).toMatchObject({ status: 0 });
  expect(bytesIn(store) + (await indexed(store))).not.toMatch(/acme|ann-id|bob-id/);
  expect(await indexed(store)).toContain('question of cat at globex');
  expect(await verify(store)).toMatchObject({
    status: 0,
    checks: { seals: { verified: 4, unverifiable: 11 } },
    notes: [{ type: 'erasure', scope: 'tenant' }],
  });
  expect((await verify(copyWith(store, spansIn(store).slice(1)))).checks.seals.mismatched).toBe(1);
  expect(await cli(['erase', store, '--org', 'acme'])).toMatchObject({
    status: 0,
    out: expect.stringContaining('Nothing'),
  });
  const statement = ['statement', store, '--from', dayAgo(1), '--to', dayAgo(1), '--out', tempFolder(), '--org'];
  expect((await cli([...statement, 'acme'])).err).toContain('The tenant was erased');
  expect((await cli([...statement, 'globex'])).status).toBe(0);
});

test("feedback that was recorded later, without labels, goes with the user's run", async () => {
  const tracing = startTracing({ captureContent: true });
  const ask = (user) =>
    withLabels({ user }, () =>
      createRecorder({ framework: 'loop' }).agent({ name: 'a' }, () => trace.getActiveSpan().spanContext()),
    );
  for (const user of ['ann', 'bob']) {
    const { traceId, spanId } = await ask(user);
    recordEvaluation(
      { traceId, spanId },
      { judgeKey: 'k', nodeKey: 'a', success: true, score: 1, reasoning: `${user} said` },
    );
  }
  const request = JSON.parse(Buffer.from(JsonTraceSerializer.serializeRequest(await tracing.exported())).toString());
  const store = await sealedStore(
    request.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans)),
  );
  await cli(['erase', store, '--org', 'acme', '--label', 'user=ann', '--yes']);
  expect(bytesIn(store).match(/\w+ said/g)).toEqual(['bob said']);
});

test("an end user's content, labels and salts go while serve runs, and the bill stays", async () => {
  const served = await serving(requests());
  served.store().seals.commit();
  const [before, original] = [await bill(served.dataDir), spansIn(served.dataDir)];
  const erasing = cli(['erase', served.dataDir, '--org', 'acme', '--label', 'user=ann-id', '--yes']);
  await vi.waitFor(() => expect(readdirSync(join(served.dataDir, '.seals/erasures'))).toHaveLength(1), 20_000);
  await Promise.all([served.store().upkeep(), served.post(...runOf('initech', { user: 'dan' }))]);
  expect(await erasing).toMatchObject({ status: 0, out: expect.stringContaining('Erased.') });

  const left = bytesIn(served.dataDir) + (await indexed(served.dataDir)) + JSON.stringify(await served.get('runs'));
  expect(left).not.toMatch(/ann-id|ann at acme/);
  expect(left).toContain('answer for bob at acme');
  expect(await bill(served.dataDir)).toContain(before);
  const store = await stopped(served);
  expect(await verify(store)).toMatchObject({ status: 0, checks: { seals: { verified: 19, unverifiable: 0 } } });
  // Without its salt, even the true old span can no longer be confirmed.
  expect((await verify(copyWith(store, [...spansIn(store), original[0]]))).checks.seals.mismatched).toBe(1);

  const out = tempFolder();
  await cli(['statement', store, '--org', 'acme', '--from', dayAgo(1), '--to', dayAgo(1), '--out', out]);
  expect(await verify(out)).toMatchObject({ status: 0, statement: { calls: 5, total_usd: '0.0155' } });
  expect((await cli(['erase', store, '--org', 'acme', '--yes'])).status).toBe(0);
  expect((await verify(store)).status).toBe(0);
});

test.each([[[]], [['--label', 'user=ann-id']]])(
  'an erasure that stops at any step breaks no seal, and is finished by running it again: %j',
  async (label) => {
    const [call, query, agent] = rawRunOf('acme');
    const served = await serving([[agent, ...runOf('acme')]]);
    await served.restart();
    await served.post(call, query, ...runOf('globex', { user: 'cat' }));
    const store = await stopped(served);
    const erase = (folder) => cli(['erase', folder, '--org', 'acme', '--yes', ...label]);

    // What a kill would leave before and after each step of the seals.
    const moments: string[] = [];
    const { commit } = LiveSeals.prototype;
    const spy = vi.spyOn(LiveSeals.prototype, 'commit').mockImplementation(function (this: LiveSeals, ...args) {
      moments.push(copyOf(store));
      commit.apply(this, args);
      moments.push(copyOf(store));
    });
    await erase(store).finally(() => spy.mockRestore());
    expect(moments.length).toBeGreaterThanOrEqual(8);
    for (const folder of moments.slice(0, 8)) {
      expect((await verify(folder)).status).toBe(0);
      expect((await erase(folder)).status).toBe(0);
      expect(bytesIn(folder)).not.toMatch(/ann-id|ann at acme/);
      expect((await verify(folder)).status).toBe(0);
    }
  },
);

test('a plan that the key has not signed erases nothing', async () => {
  const served = await serving([runOf('acme')]);
  const plan = {
    org: 'acme',
    scope: 'tenant',
    madeAt: Date.now(),
    spans: spansIn(served.dataDir).map((span) => span.traceId + span.spanId),
  } as const;
  writePlan(join(served.dataDir, '.seals'), plan, new Signer('spanledger'));
  await served.store().upkeep();
  expect(spansIn(served.dataDir)).toHaveLength(4);
});

test("the first release's folder is erased too, and a file that serve did not write is named and left", async () => {
  const folder = join(tempFolder(), 'data');
  mkdirSync(folder);
  writeFileSync(join(folder, 'traces-20260301T120000000Z-0a1b2c.jsonl'), linesOf(requests().flat()));
  writeFileSync(join(folder, 'collector.jsonl'), linesOf(runOf('acme')));
  const { status, err } = await cli(['erase', folder, '--org', 'acme', '--yes']);
  expect([status, err]).toEqual([2, expect.stringContaining('collector.jsonl also holds such spans')]);
  expect(spansIn(folder)).toHaveLength(4);
  expect(readFileSync(join(folder, 'collector.jsonl'), 'utf8')).toContain('acme');
  expect((await cliJson(['verify', folder])).status).toBe(0);
});

test.each([
  ['a tenant', []],
  ['an end user', ['--label', 'user=ann-id']],
])("erasing %s reaches a run's start record, before its root, after it or alone", async (_, subject) => {
  const attributes = { 'spanledger.kind': 'run_start', 'spanledger.event_types': [], 'spanledger.org_id': 'acme' };
  const startOf = (root) =>
    spanOf({ ...attributes, 'spanledger.label.user': 'ann-id' }, { trace: Number(`0x${root.traceId}`), parent: root });
  const [first, second, lost] = [1, 2, 3].map(() => runOf('acme')[2]);
  const store = await sealedStore([startOf(first), first, second, startOf(second), startOf(lost)]);
  expect(await cli(['erase', store, '--org', 'acme', ...subject, '--yes'])).toMatchObject({ status: 0 });
  expect(bytesIn(store) + (await indexed(store))).not.toContain('ann-id');
  expect((await verify(store)).status).toBe(0);
});
