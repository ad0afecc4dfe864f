const MAX_MISMATCHES = 1000;

export const SPAN_CHECKS = [
  'events',
  'handoffs',
  'state_links',
  'state_patches',
  'costs',
  'numbers',
  'tenants',
  'copies',
  'seals',
  'checkpoints',
] as const;
export const STATEMENT_CHECKS = ['checkpoints', 'proofs', 'calls', 'totals'] as const;
export type Check = (typeof SPAN_CHECKS | typeof STATEMENT_CHECKS)[number];

export type Verdict = { result: 'verified' } | { result: 'mismatched' | 'unverifiable'; reason: string };

export const VERIFIED: Verdict = { result: 'verified' };
export const mismatched = (reason: string): Verdict => ({ result: 'mismatched', reason });
/** The reason is a fixed text, since verdicts are counted by it. */
export const unverifiable = (reason: string): Verdict => ({ result: 'unverifiable', reason });
export const PARTIAL_HASH = unverifiable('the hash covers only part of the value');

export interface Source {
  where: string;
  traceId?: string;
  spanId?: string;
  org?: string;
  day?: string;
}

export interface SpanSource extends Source {
  traceId: string;
  spanId: string;
}

export interface Counts extends Record<Verdict['result'], number> {
  /** How many were unverifiable for each reason. */
  reasons: Record<string, number>;
}

export interface Mismatch extends Omit<Source, 'traceId' | 'spanId'> {
  check: Check;
  trace_id?: string;
  span_id?: string;
  reason: string;
}

/** Counts every verdict, and keeps the first mismatches. */
export class Findings {
  readonly counts: Record<Check, Counts>;
  readonly mismatches: Mismatch[] = [];
  unlisted = 0;

  constructor(readonly checks: readonly Check[] = SPAN_CHECKS) {
    const none = (): Counts => ({ verified: 0, mismatched: 0, unverifiable: 0, reasons: {} });
    this.counts = Object.fromEntries(checks.map((check) => [check, none()])) as Record<Check, Counts>;
  }

  /** `count` is how many spans or calls the verdict is about. */
  add(check: Check, verdict: Verdict, source: Source, count = 1): void {
    if (count === 0) return;
    const counts = this.counts[check];
    counts[verdict.result] += count;
    if (verdict.result === 'unverifiable')
      counts.reasons[verdict.reason] = (counts.reasons[verdict.reason] ?? 0) + count;
    if (verdict.result !== 'mismatched') return;
    const { where, traceId, spanId, org, day } = source;
    if (this.mismatches.length >= MAX_MISMATCHES) this.unlisted++;
    else this.mismatches.push({ check, where, trace_id: traceId, span_id: spanId, org, day, reason: verdict.reason });
  }

  total(result: Verdict['result']): number {
    return this.checks.reduce((sum, check) => sum + this.counts[check][result], 0);
  }
}
