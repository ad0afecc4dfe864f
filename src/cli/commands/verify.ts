import { type Command, Option } from 'commander';
import { Audit } from '../../ledger/audit/audit.js';
import { CHECKS, type Check, type Findings } from '../../ledger/audit/findings.js';
import { printable } from '../../ledger/safe-text.js';
import { PATHS_HELP, Status } from '../command.js';
import { Input } from '../input.js';
import { jsonText, type Terminal, tableText } from '../terminal.js';

const TITLES: Record<Check, string> = {
  events: 'Event schemas',
  handoffs: 'Handoff hashes',
  state_links: 'State links',
  state_patches: 'State patches',
};

interface VerifyOptions {
  format: 'table' | 'json';
}

export function declare(program: Command): Command {
  return program
    .command('verify')
    .description('validate events, recompute handoff hashes and check state chains')
    .argument('[paths...]', PATHS_HELP)
    .addOption(new Option('--format <format>', 'output format').choices(['table', 'json']).default('table'));
}

export async function run(paths: string[], { format }: VerifyOptions, terminal: Terminal): Promise<number> {
  const input = new Input(paths, terminal);
  const audit = new Audit();
  await input.read((span, where) => audit.add(span, where));
  const findings = audit.finish();
  await terminal.write(format === 'json' ? asJson(findings) : asTable(findings));
  return findings.total('mismatched') > 0 ? Status.failed : input.status;
}

function asJson(findings: Findings): string {
  return jsonText({
    verified: findings.total('verified'),
    mismatched: findings.total('mismatched'),
    unverifiable: findings.total('unverifiable'),
    checks: findings.counts,
    mismatches: findings.mismatches,
  });
}

function asTable(findings: Findings): string {
  const { counts, mismatches } = findings;
  const failures = mismatches.map(({ check, where, trace_id, span_id, reason }) =>
    printable(`${where}: ${check === 'events' ? 'invalid' : 'mismatch in'} span ${trace_id}:${span_id}: ${reason}`),
  );
  const unlisted = findings.total('mismatched') - failures.length;
  if (unlisted > 0) failures.push(`… and ${unlisted} more`);
  const rows = CHECKS.map((check) => {
    const { verified, mismatched, unverifiable } = counts[check];
    return [TITLES[check], ...[verified, mismatched, unverifiable].map(String)];
  });
  const reasons = CHECKS.flatMap((check) =>
    Object.entries(counts[check].reasons).map(([why, count]) => `${TITLES[check]}: ${count} unverifiable, as ${why}.`),
  );
  const table = tableText([['Check', 'Verified', 'Mismatched', 'Unverifiable'], ...rows], 1).trimEnd();
  return `${[failures.join('\n'), table, reasons.join('\n')].filter(Boolean).join('\n\n')}\n`;
}
