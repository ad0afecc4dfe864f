import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Command, InvalidArgumentError } from 'commander';
import { faultPathOf, planPaths, type Subject, type Survey, survey, writePlan } from '../../ledger/audit/erasure.js';
import { readCheckpoint, sealsFolderOf } from '../../ledger/audit/seals/checkpoint.js';
import { dayOf } from '../../ledger/audit/seals/entries.js';
import { type KeyOptions, keyPathOf, readOrMakeSigner, readSigner } from '../../ledger/audit/seals/key-file.js';
import { isRecordFile } from '../../ledger/files/rewrite.js';
import { printable } from '../../ledger/safe-text.js';
import { LiveStore } from '../../ledger/store/live-store.js';
import { FolderInUse } from '../../ledger/store/lock.js';
import { DEFAULT_DATA_FOLDER, isFile, signingKeyOption } from '../audit-options.js';
import { Status } from '../command.js';
import { Input } from '../input.js';
import type { Terminal } from '../terminal.js';

const POLL_MILLIS = 500;

interface EraseOptions extends Subject, KeyOptions {
  yes?: boolean;
}

export function declare(program: Command): Command {
  return program
    .command('erase')
    .description("remove a tenant, or one end user's content and labels, also while serve runs")
    .argument('[folder...]', "serve's data folder", [DEFAULT_DATA_FOLDER])
    .requiredOption('--org <id>', 'the tenant')
    .option(
      '--label <key=value>',
      'keep the spans with this label, such as user=u1, but without content and labels',
      parseLabel,
    )
    .option('--yes', 'do not ask first')
    .addOption(signingKeyOption());
}

export async function run(
  [folder = '', ...more]: string[],
  options: EraseOptions,
  terminal: Terminal,
): Promise<number> {
  if (more.length > 0 || folder === '-' || isFile(folder)) throw new Error("Name one folder, the server's --data-dir");
  if (!existsSync(folder)) throw new Error(`There is no folder ${folder}; name the server's --data-dir`);
  const seals = sealsFolderOf(folder);
  const key = readCheckpoint(seals)?.key;
  const signer = key ? readSigner(options) : readOrMakeSigner(options, folder);
  if (key && key.text !== signer.verifier.text) {
    throw new Error(`${folder} was not sealed with ${keyPathOf(options)}; name the key with --signing-key`);
  }
  if (planPaths(seals).length > 0) {
    await terminal.write('Finishing an erasure that was begun earlier.\n');
    await carryOut(folder, options, terminal);
  }

  const found = await find(folder, options, terminal);
  if (found.spans === 0) {
    await terminal.write('Nothing to erase: no span matches.\n');
    return Status.ok;
  }
  await terminal.write(`${printable(describe(found, options))}\n`);
  const isOurs = (path: string): boolean => dirname(path) === resolve(folder) && isRecordFile(path);
  if (found.paths.some(isOurs)) {
    if (!options.yes && !(await isConfirmed(terminal))) return Status.trouble;
    writePlan(seals, found.plan, signer);
    await carryOut(folder, options, terminal);
  }

  const left = await find(folder, options, terminal);
  for (const path of left.paths.filter((each) => !isOurs(each))) {
    terminal.tell('error', `${path} also holds such spans. Only the files that serve wrote are changed`);
  }
  if (left.paths.some(isOurs))
    terminal.tell('error', 'More such spans have arrived meanwhile; stop their source, and erase again');
  if (left.paths.length > 0) return Status.trouble;
  await terminal.write('Erased.\n');
  return Status.ok;
}

function find(folder: string, subject: Subject, terminal: Terminal): Promise<Survey> {
  const input = new Input([folder], terminal);
  input.mayBeEmpty = true;
  return input.query((snapshot) => survey(snapshot, subject));
}

function describe({ spans: count, calls, withContent, firstEnd, lastEnd }: Survey, { org, label }: Subject): string {
  const spans = `${count} span(s) of tenant ${JSON.stringify(org)}, ${dayOf(firstEnd)} to ${dayOf(lastEnd)}`;
  return label
    ? `This removes the content and all labels of ${spans}, that have ${label.join('=')}. ${withContent} have content. Their ${calls} call(s) stay on the bill.`
    : `This removes ${spans}: ${calls} call(s), and ${withContent} span(s) with content.`;
}

async function isConfirmed(terminal: Terminal): Promise<boolean> {
  const { stdin: input, stderr: output } = terminal.streams;
  output.write('It cannot be undone. Erase? [y/N] ');
  let answer = '';
  for await (const line of createInterface({ input })) {
    answer = line;
    break;
  }
  input.pause();
  if (/^y(es)?$/i.test(answer.trim())) return true;
  if (!input.isTTY) output.write('\n');
  terminal.tell('error', 'Nothing was erased. A script can confirm with --yes');
  return false;
}

/** The folder has one writer. If that is a server, it finds the plans by itself. */
async function carryOut(dataDir: string, { signingKey }: KeyOptions, terminal: Terminal): Promise<void> {
  const plans = planPaths(sealsFolderOf(dataDir));
  for (const plan of plans) rmSync(faultPathOf(plan), { force: true });
  const onWarning = (message: string) => terminal.tell('warning', message);
  for (let tries = 0; plans.some((plan) => existsSync(plan)); tries++) {
    const fault = plans.map(faultPathOf).find((path) => existsSync(path));
    if (fault) throw new Error(`The erasure is not finished; run it again. ${readFileSync(fault, 'utf8')}`);
    try {
      const store = await LiveStore.open({ dataDir, signingKey, onWarning });
      await store.erase().finally(() => store.close());
    } catch (error) {
      if (!(error instanceof FolderInUse)) throw error;
      if (tries === 0) await terminal.write('Waiting for the running server to do it.\n');
      await sleep(POLL_MILLIS);
    }
  }
}

function parseLabel(text: string, earlier: unknown): Subject['label'] {
  const [, key, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (key && value && !earlier) return [key, value];
  throw new InvalidArgumentError('Give one label, as user=u1.');
}
