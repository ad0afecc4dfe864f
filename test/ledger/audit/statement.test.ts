import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCheckpoint, signCheckpoint } from '../../../src/ledger/audit/seals/checkpoint.js';
import { readSigner } from '../../../src/ledger/audit/seals/key-file.js';
import { Summary } from '../../../src/ledger/audit/statement/summary.js';
import { cli, cliJson, tempFolder } from '../../cli/helpers.js';
import {
  bytesIn,
  copyOf,
  copyWith,
  dayAgo,
  filesIn,
  rawRunOf,
  runOf,
  sealedStore,
  serving,
  spanOf,
  spansIn,
  stopped,
  verify,
} from './support.js';

const PERIOD = ['--org', 'acme', '--from', dayAgo(3), '--to', dayAgo(1)];
const csvOf = (folder, options = {}) => parse(readFileSync(join(folder, 'calls.csv')), options);

async function statementOf(store, ...more) {
  const folder = join(tempFolder(), 'statement');
  return { folder, ...(await cli(['statement', store, ...PERIOD, '--out', folder, ...more])) };
}

/** Late spans come between those of other days and tenants, in seals of their own. */
async function interleaved() {
  const served = await serving([]);
  const others = { user: 'bob', model: 'globex-model' };
  for (const spans of [
    runOf('acme', { day: dayAgo(2) }),
    runOf('globex', others),
    runOf('acme', { day: dayAgo(0) }),
    runOf('acme', { model: '=1|<b>' }),
    runOf('acme', { day: dayAgo(2) }),
  ]) {
    await served.post(...spans);
    served.store().seals.commit();
  }
  return served;
}

test("a statement has its period's calls, the markup as a line, and nothing else", async () => {
  const { dataDir } = await interleaved();
  const { folder, status } = await statementOf(dataDir, '--markup', '12.5');
  expect(status).toBe(0);
  expect(
    csvOf(folder, { columns: true }).map(({ line, proof, cost_usd, model }) => [line, proof, cost_usd, model]),
  ).toEqual([
    ...Array(4).fill(['call', 'sealed', '0.003', 'gpt-4o']),
    ...Array(2).fill(['call', 'sealed', '0.003', "'=1|<b>"]),
    ['markup', '', '0.00225', ''],
  ]);
  expect(readFileSync(join(folder, 'summary.md'), 'utf8')).toMatch(
    /Markup of 12.5% +\| +0.00225 \|\n\| Total +\| +0.02025/,
  );
  expect(bytesIn(folder)).not.toMatch(/globex|question|answer|ann-id|bob/);
  expect(await verify(folder)).toMatchObject({
    status: 0,
    unverifiable: 0,
    statement: { calls: 6, total_usd: '0.02025' },
  });
  expect((await cli(['verify', folder])).out).toContain('no --key was given');

  const mailed = copyOf(folder);
  for (const path of filesIn(mailed))
    writeFileSync(path, `\uFEFF${readFileSync(path, 'utf8').replaceAll('\n', '\r\n')}\r\n`);
  expect((await verify(mailed)).status).toBe(0);
});

test('any edit of a statement is caught', async () => {
  const { folder } = await statementOf((await interleaved()).dataDir, '--markup', '20');
  const edits = {
    character: (text, at) =>
      text.replace(new RegExp(`(?<=^.{${at % text.trimEnd().length}}).`, 's'), (old) => (old === '7' ? '8' : '7')),
    dropLine: (text, at) => text.replace(lineAt(text, at), ''),
    repeatLine: (text, at) => text.replace(lineAt(text, at), (line) => line + line),
    truncate: (text, at) => text.slice(0, at % text.trimEnd().length),
    remove: () => undefined,
  };
  const lineAt = (text, at) => text.match(/.+\n/g).at(at % text.match(/.+\n/g).length);
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...Object.keys(edits)), fc.nat(), fc.nat(), async (kind, file, at) => {
      const copy = copyOf(folder);
      const path = filesIn(copy).at(file % filesIn(copy).length) as string;
      const text = readFileSync(path, 'utf8');
      // A signature that is given twice says nothing new.
      fc.pre(kind !== 'repeatLine' || !lineAt(text, at).startsWith('—'));
      const edited = edits[kind](text, at);
      edited === undefined ? rmSync(path) : writeFileSync(path, edited);
      expect((await verify(copy)).status).toBe(1);
    }),
    { seed: 17, numRuns: 200, endOnFailure: true },
  );
});

test.each([
  ['left out', (rows) => rows.splice(1, 1)],
  ['not as it was sealed', (rows) => rows[1].splice(9, 1, '0.03')],
  ['in no seal', (rows) => rows.splice(1, 0, rows[1])],
])("even the key's holder cannot sign a statement with a call %s", async (reason, edit) => {
  const { folder } = await statementOf((await interleaved()).dataDir);
  const checkpoint = parseCheckpoint(readFileSync(join(folder, 'proof/checkpoint'), 'utf8'));
  const rows = csvOf(folder);
  edit(rows);
  const summary = new Summary(checkpoint.statement);
  for (const row of rows) summary.add(row);
  const statement = { ...checkpoint.statement, rows: summary.digest() };
  writeFileSync(join(folder, 'calls.csv'), rows.join('\n'));
  writeFileSync(join(folder, 'summary.md'), summary.text(statement, checkpoint.sealedAt));
  writeFileSync(join(folder, 'proof/checkpoint'), signCheckpoint(readSigner({}), checkpoint, { statement }));
  expect((await verify(folder)).mismatches).toMatchObject([{ reason: expect.stringContaining(reason) }]);
});

test('a later statement, and the store, grew from an earlier statement', async () => {
  const served = await interleaved();
  const earlier = await statementOf(served.dataDir);
  await served.post(...runOf('acme'));
  const store = await stopped(served);
  const later = await statementOf(store);
  expect((await verify(later.folder, '--since', earlier.folder)).status).toBe(0);
  expect((await verify(store, '--since', earlier.folder)).status).toBe(0);
  expect((await verify(earlier.folder, '--since', later.folder)).status).toBe(1);
});

test("the totals are report's, with raw spans, two layers on one call, an unpriced call and a judge", async () => {
  const chat = {
    'gen_ai.operation.name': 'chat',
    'spanledger.org_id': 'acme',
    'gen_ai.provider.name': 'openai',
    'gen_ai.request.model': 'gpt-4o',
  };
  const usage = { 'gen_ai.usage.input_tokens': 333, 'gen_ai.usage.output_tokens': 7 };
  const outer = spanOf({ ...chat, 'spanledger.kind': 'model' }, { trace: 9001 });
  const store = await sealedStore(runOf('acme'), rawRunOf('acme'), [
    outer,
    {
      ...outer,
      spanId: 'e'.repeat(16),
      parentSpanId: outer.spanId,
      attributes: spanOf({ ...chat, ...usage }).attributes,
    },
    spanOf({ ...chat, ...usage, 'gen_ai.request.model': 'no-such-model' }),
    spanOf({ ...chat, ...usage, 'spanledger.kind': 'model', 'spanledger.purpose': 'evaluation' }),
  ]);
  const { folder, status } = await statementOf(store, '--markup', '7.77');
  const checked = await verify(folder);
  expect([status, checked.status]).toEqual([0, 0]);
  expect(checked.checks.calls).toMatchObject({ verified: 5, unverifiable: 1 });

  // gpt-4o lists at $2.50 and $10 a million.
  const cost = 0.006 + 0.0035 + 2 * 0.0009025;
  expect(checked.statement.calls).toBe(6);
  expect(Number(checked.statement.total_usd)).toBeCloseTo(cost * 1.0777, 10);
  const report = parse((await cli(['report', store, ...PERIOD, '--markup', '7.77', '--format', 'csv'])).out, {
    columns: true,
  });
  const sum = (column) => report.reduce((total, row) => total + Number(row[column]), 0);
  expect([sum('calls'), (sum('cost_usd') + sum('markup_usd')).toFixed(12)]).toEqual([
    6,
    Number(checked.statement.total_usd).toFixed(12),
  ]);
});

test('no statement is made of a record that fails its seals, and unsealed calls are marked', async () => {
  const served = await interleaved();
  const store = await stopped(served);
  for (const spans of [spansIn(store).slice(4), [...spansIn(store), ...rawRunOf('acme')]]) {
    const refused = await statementOf(copyWith(store, spans));
    expect([refused.status, existsSync(refused.folder)]).toEqual([1, false]);
    expect(refused.err).toContain('does not match its seals');
  }
  expect((await statementOf(store, '--org', 'acne')).err).toContain('matched no sealed span');

  await served.post(...runOf('acme'));
  const { folder, err } = await statementOf(served.dataDir);
  expect(err).toContain('2 call(s) are not sealed yet');
  expect((await cliJson(['verify', folder])).checks.calls).toMatchObject({
    verified: 6,
    unverifiable: 2,
    mismatched: 0,
  });
});
