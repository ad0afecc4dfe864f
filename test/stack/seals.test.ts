import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, cliJson, tempFile, tempFolder } from '../cli/helpers.js';
import { dayAgo, linesOf, runOf } from '../ledger/audit/support.js';
import { binary } from './binaries.mjs';

const go = (...args) => spawnSync(binary('sumdb'), args, { encoding: 'utf8' });
const edited = (path, from, to) => tempFile(readFileSync(path, 'utf8').replace(from, to));

test("Go's sumdb accepts the checkpoints, trees and proofs of a store and a statement, and no edited ones", async () => {
  const [folder, outside] = [tempFolder(), tempFolder()];
  const signing = ['--signing-key', join(outside, 'key')];
  const [checkpoint, log] = ['checkpoint', 'log'].map((name) => join(folder, '.seals', name));
  const earlier = [];
  let key = '';
  for (let round = 0; round < 11; round++) {
    appendFileSync(join(folder, 'traces.jsonl'), linesOf(runOf(round % 3 ? 'acme' : 'globex')));
    [, key] = /Public key: +(.*)/.exec((await cli(['seal', folder, ...signing])).out);
    earlier.push(join(outside, `checkpoint-${round}`));
    cpSync(checkpoint, earlier[round]);
  }
  const statement = join(outside, 'statement');
  await cli([
    'statement',
    folder,
    '--org',
    'acme',
    '--from',
    dayAgo(1),
    '--to',
    dayAgo(1),
    '--out',
    statement,
    ...signing,
  ]);

  for (const [signed, entries] of [
    [checkpoint, log],
    ['checkpoint', 'entries'].map((name) => join(statement, 'proof', name)),
  ]) {
    expect(go(key, signed, 'entries', entries)).toMatchObject({ status: 0, stderr: '' });
    expect(go(key, signed, 'entries', edited(entries, '"spans":4', '"spans":3')).stderr).toContain('do not give');
    expect(go(key, edited(signed, 'time 2', 'time 3'), 'entries', entries).stderr).toContain('invalid signature');
  }
  for (const since of earlier) {
    const { consistency_proof: proof } = await cliJson(['verify', folder, '--key', key, '--since', since]);
    expect(go(key, checkpoint, 'since', since, ...proof)).toMatchObject({ status: 0, stderr: '' });
    if (proof.length > 0) expect(go(key, checkpoint, 'since', since, ...proof.slice(1)).status).toBe(1);
  }
});
