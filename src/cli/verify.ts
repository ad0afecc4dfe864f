import { type AnyEvent, decodeSpan, eventTypesOf } from '../core/events/decode.js';
import type { AgentEvent } from '../core/events/event.js';
import { isBuiltIn } from '../core/events/validate.js';
import { hashJson } from '../core/json/hash.js';
import { Chains } from '../ledger/audit/chains.js';
import {
  CHECKS,
  type Check,
  Findings,
  mismatched,
  unverifiable,
  VERIFIED,
  type Verdict,
} from '../ledger/audit/findings.js';
import { SeenSpans } from '../ledger/files/seen.js';
import { Input } from './input.js';
import { Status } from './status.js';
import { jsonText, printable, type Terminal, tableText } from './terminal.js';

// A repeated span counts once, but a copy that fails must not hide behind one that passed.
const [VALID, INVALID, WRONG_HANDOFF] = [0, 1, 2];
const CUSTOM = unverifiable("the event's schema is the application's own");
const TITLES: Record<Check, string> = {
  events: 'Event schemas',
  handoffs: 'Handoff hashes',
  state_links: 'State links',
  state_patches: 'State patches',
};

interface VerifyOptions {
  format: 'table' | 'json';
}

export async function verify(paths: string[], { format }: VerifyOptions, terminal: Terminal): Promise<number> {
  const input = new Input(paths, terminal);
  const seen = new SeenSpans();
  const findings = new Findings();
  const chains = new Chains(findings);
  const options = {
    trustCustomEvents: true,
    wants: (type: string) => type === 'agent.handoff' || type === 'agent.state.change',
  };

  await input.read((span, where) => {
    const place = { where, traceId: span.traceId, spanId: span.spanId };
    const { events, invalid } = decodeSpan(span, options);
    if (invalid) {
      if (seen.add(span, INVALID)) findings.add('events', mismatched(invalid), place);
      return;
    }
    const types = eventTypesOf(span.attributes);
    const isNew = types.length > 0 && seen.add(span, VALID);
    if (isNew) for (const type of types) findings.add('events', isBuiltIn(type) ? VERIFIED : CUSTOM, place);
    for (const event of events as (AnyEvent & AgentEvent)[]) {
      if (event.event_type === 'agent.handoff') {
        const verdict = checkHandoff(event);
        const counts = verdict.outcome === 'mismatched' ? seen.add(span, WRONG_HANDOFF) : isNew;
        if (counts) findings.add('handoffs', verdict, place);
      } else if (event.event_type === 'agent.state.change') chains.add(span, event, where);
    }
  });
  chains.check();

  await terminal.write(format === 'json' ? asJson(findings) : asTable(findings));
  return findings.total('mismatched') > 0 ? Status.failed : input.status;
}

function checkHandoff({ payload, metadata }: AgentEvent<'agent.handoff'>): Verdict {
  if (payload.context_privacy_level === 'redacted') return unverifiable('the context was redacted or shortened');
  if (payload.context_privacy_level === 'hashed' || metadata?.context === undefined) {
    return unverifiable('no context is recorded');
  }
  const found = hashJson(metadata.context);
  if (found === payload.handoff_context_hash) return VERIFIED;
  return mismatched(`the context hashes to ${found}, but handoff_context_hash is ${payload.handoff_context_hash}`);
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
