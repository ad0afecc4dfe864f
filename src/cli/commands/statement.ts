import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import * as z from 'zod/mini';
import { Findings } from '../../ledger/audit/findings.js';
import { IdTable, keyOf } from '../../ledger/audit/id-table.js';
import { BrokenSeal, readCheckpoint } from '../../ledger/audit/seals/checkpoint.js';
import { DAY_MILLIS } from '../../ledger/audit/seals/entries.js';
import { type KeyOptions, keyPathOf, readSigner } from '../../ledger/audit/seals/key-file.js';
import { SealCheck } from '../../ledger/audit/seals/seal-check.js';
import { readTenantTree } from '../../ledger/audit/statement/tenant-tree.js';
import { type Order, type Written, writeStatement } from '../../ledger/audit/statement/write.js';
import { dollarsText } from '../../ledger/queries/figures.js';
import { printable } from '../../ledger/safe-text.js';
import { DEFAULT_DATA_FOLDER, sealsFor, sealsOption, signingKeyOption } from '../audit-options.js';
import { orgDefaultOption, Status } from '../command.js';
import { mismatchText } from '../findings-formats.js';
import { Input } from '../input.js';
import type { Terminal } from '../terminal.js';
import { parseMarkup } from './report.js';

interface StatementOptions extends KeyOptions {
  org: string;
  from: string;
  to: string;
  out: string;
  markup?: bigint;
  orgDefault?: string;
  seals?: string;
  allowUnsealed?: boolean;
}

export function declare(program: Command): Command {
  return program
    .command('statement')
    .description("write one tenant's period as a folder that the tenant can verify")
    .argument('[paths...]', 'a data folder, or the files that were sealed', [DEFAULT_DATA_FOLDER])
    .requiredOption('--org <id>', 'the tenant')
    .requiredOption('--from <day>', 'first day in UTC, as 2026-03-01', parseDay)
    .requiredOption('--to <day>', 'last day in UTC, included', parseDay)
    .requiredOption('--out <folder>', 'a new or empty folder')
    .option('--markup <percent>', 'add this markup on the cost, as its own line', parseMarkup)
    .option('--allow-unsealed', 'also bill calls at the ends of files that came after the last seal')
    .addOption(orgDefaultOption())
    .addOption(sealsOption())
    .addOption(signingKeyOption());
}

export async function run(paths: string[], options: StatementOptions, terminal: Terminal): Promise<number> {
  const { org, from, to } = options;
  const out = resolve(options.out);
  if (from > to) throw new Error('--from must not be after --to');
  if (existsSync(out) && readdirSync(out).length > 0) throw new Error(`${options.out} is not empty`);
  const input = new Input(paths, terminal, options.orgDefault);
  await input.sources();
  const draft = join(dirname(out), `.${basename(out)}-${randomBytes(4).toString('hex')}`);
  try {
    const order = await orderOf(sealsFor(paths, options), draft, options);
    const { terms, summary } =
      (await input.query((snapshot) => writeStatement(snapshot, order))) ??
      (await writeFromRecord(input, order, options, terminal));
    if (input.status !== Status.ok) throw new Error('No statement was written');
    if (order.own.tree.size === 0 && summary.proofs.size === 0) {
      throw new Error(`--org ${JSON.stringify(org)} matched no sealed span, and no call of the period`);
    }
    if (existsSync(out)) rmdirSync(out);
    renameSync(draft, out);

    const unsealed = summary.proofs.get('unsealed');
    if (unsealed) terminal.tell('warning', `${unsealed} call(s) are not sealed yet, and the statement says so`);
    if (terms.missing > 0)
      terminal.tell('error', `${terms.missing} call(s) were made but are missing, and the statement says so`);
    const lines = [
      `Wrote ${options.out}: ${summary.calls} call(s), $${dollarsText(summary.cost + summary.markup)}`,
      `Check it with: spanledger verify ${options.out} --key ${order.signer.verifier.text}`,
    ];
    await terminal.write(`${lines.map(printable).join('\n')}\n`);
    return terms.missing > 0 ? Status.failed : Status.ok;
  } catch (error) {
    if (!(error instanceof BrokenSeal)) throw error;
    terminal.tell('error', `${error.message}. No statement was written`);
    return Status.failed;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

async function orderOf(sealsFolder: string, folder: string, options: StatementOptions): Promise<Order> {
  const checkpoint = readCheckpoint(sealsFolder);
  if (!checkpoint) throw new Error(`There are no seals in ${sealsFolder}; run spanledger seal first`);
  const signer = readSigner(options);
  if (signer.verifier.text !== checkpoint.key.text) {
    throw new Error(`${sealsFolder} was not sealed with ${keyPathOf(options)}; name the key with --signing-key`);
  }
  const { org, from, to, markup } = options;
  const own = await readTenantTree(sealsFolder, checkpoint, options);
  return {
    org,
    from,
    to,
    markup: markup === undefined ? undefined : Number(markup),
    sealsFolder,
    checkpoint,
    own,
    signer,
    folder,
  };
}

/** The bill is not just the sealed calls. Before that is signed, the record must pass its seals, and be indexed afresh. */
async function writeFromRecord(
  input: Input,
  order: Order,
  options: StatementOptions,
  terminal: Terminal,
): Promise<Written> {
  const findings = new Findings();
  const only = { orgs: [order.org, undefined], from: Date.parse(order.from), to: Date.parse(order.to) + DAY_MILLIS };
  const unsealed = options.allowUnsealed ? 'tails' : 'fail';
  const check = await SealCheck.open(order.sealsFolder, order.checkpoint, findings, { unsealed, only });
  const sealed = new IdTable();
  await input.read((span, where) => check.add(span, where) && sealed.add(keyOf(span.traceId + span.spanId)));
  check.finish();
  for (const mismatch of findings.mismatches.slice(0, 10)) terminal.tell('error', mismatchText(mismatch));
  if (findings.total('mismatched') > 0) throw new BrokenSeal('The record does not match its seals');

  input.usesIndex = false;
  const isSealed = (ids: string): boolean => sealed.find(keyOf(ids)) >= 0;
  return (await input.query((snapshot) => writeStatement(snapshot, { ...order, isSealed }))) as Written;
}

function parseDay(text: string): string {
  if (z.iso.date().safeParse(text).success) return text;
  throw new InvalidArgumentError('Give a day as 2026-03-31. Seals are kept by whole UTC days.');
}
