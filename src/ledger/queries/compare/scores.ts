import { total } from '../../../core/total.js';
import { measureOf, measuresIn, scoreWithFailures, scoreWithoutFailures } from '../../../evals/run-scores.js';
import { estimate, MIN_COUNT } from './interval.js';
import { type CaseSamples, type ComparedRun, type Design, samplesOf } from './samples.js';
import type { Estimate, FallenCase, ScoreEstimate } from './shapes.js';

const MAX_FALLEN = 10;
/** Smaller differences come from the order in which doubles were added. */
const ROUNDING = 1e-9;

export interface NamedRuns {
  value: string;
  runs: readonly ComparedRun[];
}

interface Measure {
  key: string;
  withFailures: CaseSamples;
  /** Only if any failed. As 0, failures of A would hide a fall, and so would the spread that those of B add. */
  withoutFailures?: CaseSamples;
}

export const nameOf = (judge: string, node: string): string => `${JSON.stringify(judge)} on ${JSON.stringify(node)}`;

/** Each judge's mean by node. `gaps` say where a side has too little to say. */
export function compareScores(
  design: Design,
  sides: readonly NamedRuns[],
): { scores: ScoreEstimate[]; gaps: string[]; fell: FallenCase[] } {
  const runs = sides.flatMap((side) => side.runs);
  const measures = measuresIn(runs).map((key): Measure => {
    const anyFailed = runs.some(({ failed, marks }) => failed || marks.get(key)?.failed);
    return {
      key,
      withFailures: samplesOf(design, (run) => scoreWithFailures(run, key)),
      withoutFailures: anyFailed ? samplesOf(design, (run) => scoreWithoutFailures(run, key)) : undefined,
    };
  });
  const family = total(measures, ({ withoutFailures }) => (withoutFailures ? 2 : 1));
  const scores: ScoreEstimate[] = [];
  const gaps: string[] = [];
  for (const { key, withFailures, withoutFailures } of measures) {
    const [judge, node] = measureOf(key);
    const broken = sides.find((side) => judgeMostlyFails(side.runs, key));
    const gap = broken
      ? `failed on half or more of ${JSON.stringify(broken.value)}`
      : coverageGap(withoutFailures ?? withFailures);
    if (gap) gaps.push(`${nameOf(judge, node)} ${gap}`);
    for (const samples of withoutFailures ? [withFailures, withoutFailures] : [withFailures]) {
      const figures = estimate(samples, family);
      const failures = samples === withFailures ? 'zero' : 'omitted';
      const onlyInA = samples.baseline - samples.a.length;
      const verdict = broken ? 'insufficient' : verdictOf(figures);
      scores.push({ judge, node, failures, ...figures, onlyInA, verdict });
    }
  }
  return { scores, gaps, fell: fallenCases(design, measures) };
}

function judgeMostlyFails(runs: readonly ComparedRun[], key: string): boolean {
  const failed = total(runs, ({ marks }) => marks.get(key)?.failed ?? 0);
  return failed > 0 && failed >= total(runs, ({ marks }) => marks.get(key)?.scored ?? 0);
}

/** B must speak of what A does. A node that is new, or that A seldom reaches, blocks nothing. */
function coverageGap({ b, baseline, paired }: CaseSamples): string | undefined {
  if (baseline < MIN_COUNT) return undefined;
  const needed = paired ? Math.max(MIN_COUNT, Math.ceil(baseline / 2)) : MIN_COUNT;
  if (b.length >= needed) return undefined;
  const what = paired ? `of A's ${baseline} cases on both sides` : 'run(s) of B';
  return `scored only ${b.length} ${what}, and needs ${needed}`;
}

function verdictOf({ low, high }: Estimate): ScoreEstimate['verdict'] {
  if (low === undefined || high === undefined) return 'insufficient';
  if (high < -ROUNDING) return 'worse';
  return low > ROUNDING ? 'better' : 'unclear';
}

/** Each case at most once, by the score of it that fell most. */
function fallenCases(design: Design, measures: Measure[]): FallenCase[] {
  const worst = new Map<string, { key: string; a: number; b: number; fall: number }>();
  for (const { key, withFailures } of measures) {
    for (const [index, id] of withFailures.cases.entries()) {
      const [a, b] = [withFailures.a[index], withFailures.b[index]] as [number, number];
      if (a - b > (worst.get(id)?.fall ?? ROUNDING)) worst.set(id, { key, a, b, fall: a - b });
    }
  }
  const most = [...worst].sort(([, one], [, other]) => other.fall - one.fall).slice(0, MAX_FALLEN);
  return most.map(([id, { key, a, b }]) => {
    const [judge, node] = measureOf(key);
    const score = (run: ComparedRun): number => scoreWithFailures(run, key) ?? 1;
    const repeats = design.b.get(id) as ComparedRun[];
    const { traceId, runId } = repeats.reduce((lowest, run) => (score(run) < score(lowest) ? run : lowest));
    return { case: id, judge, node, a, b, traceId, runId };
  });
}
