import { type Command, Option } from 'commander';
import { Audit } from '../../ledger/audit/audit.js';
import { Findings, mismatched, unverifiable } from '../../ledger/audit/findings.js';
import { BrokenSeal, checkpointPathOf, readCheckpoint } from '../../ledger/audit/seals/checkpoint.js';
import type { Notice } from '../../ledger/audit/seals/entries.js';
import { SealCheck } from '../../ledger/audit/seals/seal-check.js';
import { type Trust, TrustCheck } from '../../ledger/audit/seals/trust.js';
import { checkStatement, isStatement } from '../../ledger/audit/statement/check.js';
import { dollarsText } from '../../ledger/queries/figures.js';
import { isFile, parseEarlier, parseVerifier, sealsFor, sealsOption } from '../audit-options.js';
import { PATHS_HELP, Status } from '../command.js';
import { FINDINGS_FORMATS, type Verification } from '../findings-formats.js';
import { Input } from '../input.js';
import type { Terminal } from '../terminal.js';

const NO_SEALS = unverifiable(
  'the input has no seals, so a careful edit or the loss of a whole day or tenant would not show',
);

interface VerifyOptions extends Trust {
  seals?: string;
  allowUnsealed?: boolean;
  format: keyof typeof FINDINGS_FORMATS;
}

export function declare(program: Command): Command {
  return program
    .command('verify')
    .description('check events, hashes, costs, call numbers and seals, or a statement')
    .argument('[paths...]', `a statement's folder, or ${PATHS_HELP}`)
    .option('--key <verifier>', 'the public key that must have signed, or a file that holds it', parseVerifier)
    .option('--since <checkpoint>', 'prove that the seals only grew from this checkpoint or statement', parseEarlier)
    .addOption(sealsOption())
    .option('--allow-unsealed', 'with --key, allow spans at the ends of files that came after the last seal')
    .addOption(
      new Option('--format <format>', 'output format').choices(Object.keys(FINDINGS_FORMATS)).default('table'),
    );
}

export async function run(paths: string[], options: VerifyOptions, terminal: Terminal): Promise<number> {
  const statement = paths.find(isStatement);
  if (statement && paths.length > 1) throw new Error(`${statement} is a statement, which is checked alone`);
  const input = new Input(paths, terminal);
  const outcome = statement ? await ofStatement(statement, options) : await ofSpans(input, paths, options);
  await terminal.write(FINDINGS_FORMATS[options.format](outcome));
  return outcome.findings.total('mismatched') > 0 ? Status.failed : input.status;
}

async function ofStatement(folder: string, trust: Trust): Promise<Verification> {
  const { findings, terms, summary, consistencyProof } = await checkStatement(folder, trust);
  if (!terms || !summary || findings.total('mismatched') > 0) {
    return { findings, remarks: ['The statement does NOT verify.'], details: {} };
  }
  const { org, from, to } = terms;
  const [calls, total_usd] = [summary.calls, dollarsText(summary.cost + summary.markup)];
  return {
    findings,
    remarks: [`The statement for ${JSON.stringify(org)}, ${from} to ${to}, verifies: ${calls} call(s), $${total_usd}.`],
    details: { statement: { org, from, to, calls, total_usd }, consistency_proof: consistencyProof },
  };
}

async function ofSpans(input: Input, paths: string[], options: VerifyOptions): Promise<Verification> {
  const findings = new Findings();
  const audit = new Audit(findings);
  const seals = await openSeals(paths, options, findings);
  // Every file may have been removed, which only the seals can tell.
  input.mayBeEmpty = seals !== undefined || findings.total('mismatched') > 0;
  await input.read((span, where) => {
    if (seals) seals.check.add(span, where);
    else findings.add('seals', NO_SEALS, { where });
    audit.add(span, where);
  });
  await audit.finish();
  if (!seals) return { findings, remarks: [], details: {} };

  const { check, checkpoint, consistencyProof } = seals;
  check.finish();
  if (findings.total('mismatched') > 0 && (await check.wasOvertaken())) {
    throw new Error('Retention or an erasure changed the store while it was being read; run the command again');
  }
  const { origin, size, root, sealedAt, key } = checkpoint;
  return {
    findings,
    remarks: [`Sealed at ${sealedAt} by ${key.text}`, ...remarksOn(check.notices)],
    details: {
      checkpoint: { origin, size, root, sealed_at: sealedAt, key: key.text },
      notes: check.notices,
      consistency_proof: consistencyProof,
    },
  };
}

/** Unasked, the seals are checked only for one whole folder: of a part, the rest would seem to be missing. */
async function openSeals(paths: string[], options: VerifyOptions, findings: Findings) {
  const isAsked = (options.key ?? options.since ?? options.seals) !== undefined;
  const [only = '-', ...others] = paths;
  if (!isAsked && (only === '-' || isFile(only) || others.length > 0)) return undefined;
  const folder = sealsFor(paths, options);
  try {
    const checkpoint = readCheckpoint(folder);
    if (!checkpoint && isAsked) throw new BrokenSeal('there are no seals');
    if (!checkpoint) return undefined;
    const trust = new TrustCheck(checkpoint, options);
    const check = await SealCheck.open(folder, checkpoint, findings, {
      unsealed: !isAsked ? 'allow' : options.allowUnsealed ? 'tails' : 'fail',
      onEntry: (logged, text) => trust.add(logged, text),
    });
    return { check, checkpoint, consistencyProof: trust.finish(findings, checkpointPathOf(folder)) };
  } catch (error) {
    if (!(error instanceof BrokenSeal)) throw error;
    findings.add('checkpoints', mismatched(error.message), { where: folder });
    return undefined;
  }
}

function remarksOn(notices: Notice[]): string[] {
  const lastExpiry = notices.findLast(({ type }) => type === 'expiry');
  return notices.flatMap((notice) => {
    const at = `Signed note of ${notice.time}:`;
    if (notice.type === 'key') return `${at} the key was ${notice.previous} until then.`;
    if (notice.type === 'expiry') return notice === lastExpiry ? `${at} the days before ${notice.before} expired.` : [];
    return `${at} ${notice.scope === 'user' ? 'an end user of ' : ''}the tenant with id ${notice.tenant} was erased.`;
  });
}
