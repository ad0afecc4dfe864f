import type { Check, Findings, Mismatch } from '../ledger/audit/findings.js';
import { printable } from '../ledger/safe-text.js';
import { jsonText, tableText } from './terminal.js';

const TITLES: Record<Check, string> = {
  events: 'Event schemas',
  handoffs: 'Handoff hashes',
  state_links: 'State links',
  state_patches: 'State patches',
  costs: 'Costs',
  numbers: 'Call numbers',
  tenants: 'Tenants',
  copies: 'Copies',
  seals: 'Sealed spans',
  checkpoints: 'Checkpoints',
  proofs: 'Proofs',
  calls: 'Calls',
  totals: 'Totals',
};

export interface Verification {
  findings: Findings;
  /** What the table ends with. */
  remarks: string[];
  /** Further fields for JSON. */
  details: object;
}

export const FINDINGS_FORMATS = { table: asTable, json: asJson };

function asJson({ findings, details }: Verification): string {
  return jsonText({
    verified: findings.total('verified'),
    mismatched: findings.total('mismatched'),
    unverifiable: findings.total('unverifiable'),
    checks: findings.counts,
    mismatches: findings.mismatches,
    ...details,
  });
}

export function mismatchText({ check, where, trace_id, span_id, org, day, reason }: Mismatch): string {
  const span = trace_id && `${check === 'events' ? 'invalid' : 'mismatch in'} span ${trace_id}:${span_id}`;
  const scope = day && `${org === undefined ? 'no tenant' : `tenant ${JSON.stringify(org)}`}, ${day}`;
  return printable([where, scope, span, reason].filter(Boolean).join(': '));
}

function asTable({ findings, remarks }: Verification): string {
  const { counts, checks } = findings;
  const failures = findings.mismatches.map(mismatchText);
  if (findings.unlisted > 0) failures.push(`… and ${findings.unlisted} more`);
  const rows = checks.map((check) => {
    const { verified, mismatched, unverifiable } = counts[check];
    return [TITLES[check], ...[verified, mismatched, unverifiable].map(String)];
  });
  const reasons = checks.flatMap((check) =>
    Object.entries(counts[check].reasons).map(([why, count]) => `${TITLES[check]}: ${count} unverifiable, as ${why}.`),
  );
  const table = tableText([['Check', 'Verified', 'Mismatched', 'Unverifiable'], ...rows], 1).trimEnd();
  const parts = [failures.join('\n'), table, reasons.join('\n'), remarks.map(printable).join('\n')];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
