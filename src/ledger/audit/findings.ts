const MAX_MISMATCHES = 1000;

export const CHECKS = ['events', 'handoffs', 'state_links', 'state_patches'] as const;
export type Check = (typeof CHECKS)[number];

export type Verdict = { outcome: 'verified' } | { outcome: 'mismatched' | 'unverifiable'; reason: string };

export const VERIFIED: Verdict = { outcome: 'verified' };
export const mismatched = (reason: string): Verdict => ({ outcome: 'mismatched', reason });
/** The reason is a fixed text, since verdicts are counted by it. */
export const unverifiable = (reason: string): Verdict => ({ outcome: 'unverifiable', reason });

export interface Place {
  where: string;
  traceId: string;
  spanId: string;
}

export interface Counts extends Record<Verdict['outcome'], number> {
  /** How many were unverifiable for each reason. */
  reasons: Record<string, number>;
}

/** Counts every verdict, and keeps the first mismatches. */
export class Findings {
  readonly counts = Object.fromEntries(
    CHECKS.map((check) => [check, { verified: 0, mismatched: 0, unverifiable: 0, reasons: {} }]),
  ) as Record<Check, Counts>;
  readonly mismatches: { check: Check; where: string; trace_id: string; span_id: string; reason: string }[] = [];

  add(check: Check, verdict: Verdict, { where, traceId, spanId }: Place): void {
    const counts = this.counts[check];
    counts[verdict.outcome]++;
    if (verdict.outcome === 'unverifiable') counts.reasons[verdict.reason] = (counts.reasons[verdict.reason] ?? 0) + 1;
    if (verdict.outcome === 'mismatched' && this.mismatches.length < MAX_MISMATCHES) {
      this.mismatches.push({ check, where, trace_id: traceId, span_id: spanId, reason: verdict.reason });
    }
  }

  total(outcome: Verdict['outcome']): number {
    return CHECKS.reduce((sum, check) => sum + this.counts[check][outcome], 0);
  }
}
