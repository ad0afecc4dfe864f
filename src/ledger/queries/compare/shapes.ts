/** One figure on both sides. A mean is absent if nothing gives it, and an interval if too little does. */
export interface Estimate {
  a?: number;
  b?: number;
  /** B less A. */
  difference?: number;
  low?: number;
  high?: number;
  /** The cases or runs behind each mean. */
  countA: number;
  countB: number;
}

export interface ScoreEstimate extends Estimate {
  judge: string;
  node: string;
  /** Whether failed runs and judges count as 0, or are left out. The second row is there only if any failed. */
  failures: 'zero' | 'omitted';
  /** In a paired comparison, the cases that have this score in A alone, as when B did not reach the node. */
  onlyInA: number;
  verdict: 'worse' | 'better' | 'unclear' | 'insufficient';
}

export interface Side {
  value: string;
  runs: number;
  failedRuns: number;
  failedJudges: number;
  /** Succeeded runs whose cost is not wholly known, and so is in no mean. */
  unpricedRuns: number;
  /** In a paired comparison, what is left out: the cases that the other side lacks, and runs without a case. */
  unpairedCases: number;
  unpairedExamples: string[];
  runsWithoutCase: number;
}

export interface FallenCase {
  case: string;
  judge: string;
  node: string;
  a: number;
  b: number;
  /** B's lowest run of the case. */
  traceId: string;
  runId: string;
}

export interface Comparison {
  label: string;
  a: Side;
  b: Side;
  paired: boolean;
  verdict: 'pass' | 'worse' | 'insufficient';
  /** Why it is no pass. */
  reasons: string[];
  scores: ScoreEstimate[];
  failureRate: Estimate;
  /** These three are of the runs that succeeded. */
  costUsd: Estimate;
  judgeCostUsd: Estimate;
  latencyMillis: Estimate;
  fell: FallenCase[];
}
