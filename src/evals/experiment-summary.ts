import type { RunStatus } from '../core/events/attributes.js';
import { total } from '../core/total.js';
import { addDollars, type Dollars } from './case-meter.js';
import type { JudgeResult } from './judge.js';
import { type Marks, measureKey, measureOf, measuresIn, type ScoredRun, scoreWithFailures } from './run-scores.js';

export interface CaseResult {
  id: string;
  status: RunStatus;
  output: string;
  /** What the run threw, if it did. */
  error?: unknown;
  scores: JudgeResult[];
  /** Without the judges' calls. */
  costUsd: Dollars;
  judgeCostUsd: Dollars;
  /** Without the wait for judges. */
  latencyMillis: number;
}

export interface ExperimentSummary {
  cases: number;
  /** The cases that did not succeed. */
  failed: number;
  /** In `mean`, a failed case or judge counts as 0. `scored` and `failed` count the judge's answers. */
  scores: { judgeKey: string; nodeKey: string; mean: number; scored: number; failed: number }[];
  costUsd: Dollars;
  judgeCostUsd: Dollars;
  /** Of the cases that succeeded, if any did. */
  meanLatencyMillis: number | undefined;
}

export function summarise(results: readonly CaseResult[]): ExperimentSummary {
  const runs = results.map(scoredRun);
  const succeeded = results.filter(({ status }) => status === 'succeeded');
  const scores = measuresIn(runs).map((key) => {
    const [judgeKey, nodeKey] = measureOf(key);
    const values = runs.flatMap((run) => scoreWithFailures(run, key) ?? []);
    const count = (field: keyof Marks): number => total(runs, ({ marks }) => marks.get(key)?.[field] ?? 0);
    const mean = total(values, Number) / values.length;
    return { judgeKey, nodeKey, mean, scored: count('scored'), failed: count('failed') };
  });
  return {
    cases: results.length,
    failed: results.length - succeeded.length,
    scores,
    costUsd: results.map(({ costUsd }) => costUsd).reduce(addDollars),
    judgeCostUsd: results.map(({ judgeCostUsd }) => judgeCostUsd).reduce(addDollars),
    meanLatencyMillis:
      succeeded.length > 0 ? total(succeeded, ({ latencyMillis }) => latencyMillis) / succeeded.length : undefined,
  };
}

function scoredRun({ status, scores }: CaseResult): ScoredRun {
  const marks = new Map<string, Marks>();
  for (const { judgeKey, nodeKey, success, score = 0 } of scores) {
    const key = measureKey(judgeKey, nodeKey);
    const own = marks.get(key) ?? { sum: 0, scored: 0, failed: 0 };
    own.sum += score;
    own[success ? 'scored' : 'failed']++;
    marks.set(key, own);
  }
  return { failed: status !== 'succeeded', marks };
}
