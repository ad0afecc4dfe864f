const MAX_MISMATCHES = 1000;

export const CHECKS = ['events', 'handoffs', 'state_links', 'state_patches'] as const;
export type Check = (typeof CHECKS)[number];

export type Verdict = { result: 'verified' } | { result: 'mismatched' | 'unverifiable'; reason: string };

export const VERIFIED: Verdict = { result: 'verified' };
export const mismatched = (reason: string): Verdict => ({ result: 'mismatched', reason });
/** The reason is a fixed text, since verdicts are counted by it. */
export const unverifiable = (reason: string): Verdict => ({ result: 'unverifiable', reason });
export const PARTIAL_HASH = unverifiable('the hash covers only part of the value');

export interface SpanSource {
  where: string;
  traceId: string;
  spanId: string;
}

export interface Counts extends Record<Verdict['result'], number> {
  /** How many were unverifiable for each reason. */
  reasons: Record<string, number>;
}

/** Counts every verdict, and keeps the first mismatches. */
export class Findings {
  readonly counts = Object.fromEntries(
    CHECKS.map((check) => [check, { verified: 0, mismatched: 0, unverifiable: 0, reasons: {} }]),
  ) as Record<Check, Counts>;
  readonly mismatches: { check: Check; where: string; trace_id: string; span_id: string; reason: string }[] = [];

  add(check: Check, verdict: Verdict, { where, traceId, spanId }: SpanSource): void {
    const counts = this.counts[check];
    counts[verdict.result]++;
    if (verdict.result === 'unverifiable') counts.reasons[verdict.reason] = (counts.reasons[verdict.reason] ?? 0) + 1;
    if (verdict.result === 'mismatched' && this.mismatches.length < MAX_MISMATCHES) {
      this.mismatches.push({ check, where, trace_id: traceId, span_id: spanId, reason: verdict.reason });
    }
  }

  total(result: Verdict['result']): number {
    return CHECKS.reduce((sum, check) => sum + this.counts[check][result], 0);
  }
}
