import { total } from '../../../core/total.js';
import { estimate, MIN_COUNT } from './interval.js';
import { type ComparedRun, designOf, type Read, samplesOf, type Units } from './samples.js';
import { compareScores, type NamedRuns, nameOf } from './scores.js';
import type { Comparison, Estimate, ScoreEstimate, Side } from './shapes.js';

const MAX_EXAMPLES = 10;

/** Sets B beside A, the baseline. */
export function comparisonOf(label: string, runsA: NamedRuns, runsB: NamedRuns): Comparison {
  const design = designOf(runsA.runs, runsB.runs);
  const { paired } = design;
  const a = sideOf(runsA, paired ? [design.a, design.b] : undefined);
  const b = sideOf(runsB, paired ? [design.b, design.a] : undefined);
  const { scores, gaps, fell } = compareScores(design, [runsA, runsB]);
  const figure = (read: Read): Estimate =>
    estimate(samplesOf(design, (run) => (run.onlyScores ? undefined : read(run))));
  // A run that fails early is cheap and quick.
  const ofSucceeded = (read: Read): Estimate => figure((run) => (run.failed ? undefined : read(run)));
  return {
    label,
    a,
    b,
    paired,
    ...verdictOf([a, b], scores, gaps),
    scores,
    failureRate: figure(({ failed }) => Number(failed)),
    costUsd: ofSucceeded(({ usd }) => usd),
    judgeCostUsd: ofSucceeded(({ judgeUsd }) => judgeUsd),
    latencyMillis: ofSucceeded(({ millis }) => millis),
    fell,
  };
}

function sideOf({ value, runs: all }: NamedRuns, pairing: [own: Units, other: Units] | undefined): Side {
  const runs = all.filter(({ onlyScores }) => !onlyScores);
  const count = (matches: (run: ComparedRun) => boolean): number => runs.filter(matches).length;
  const [own, other] = pairing ?? [];
  const unpaired = [...(own?.keys() ?? [])].filter((key) => typeof key === 'string' && !other?.has(key)) as string[];
  return {
    value,
    runs: runs.length,
    failedRuns: count(({ failed }) => failed),
    failedJudges: total(all, ({ marks }) => total([...marks.values()], ({ failed }) => failed)),
    unpricedRuns: count(({ failed, usd }) => !failed && usd === undefined),
    unpairedCases: unpaired.length,
    unpairedExamples: unpaired.slice(0, MAX_EXAMPLES),
    runsWithoutCase: pairing ? count((run) => run.case === undefined) : 0,
  };
}

function verdictOf(sides: Side[], scores: ScoreEstimate[], gaps: string[]): Pick<Comparison, 'verdict' | 'reasons'> {
  const failing = sides
    .filter(({ runs, failedRuns }) => failedRuns > 0 && failedRuns >= runs / 2)
    .map(({ value, runs, failedRuns }) => `${failedRuns} of the ${runs} runs of ${JSON.stringify(value)} failed`);
  if (failing.length > 0) return { verdict: 'insufficient', reasons: [...failing, ...gaps] };

  const worse = scores.filter(({ verdict }) => verdict === 'worse');
  const falls = new Set(worse.map(({ judge, node }) => `${nameOf(judge, node)} is worse beyond its interval`));
  if (falls.size > 0) return { verdict: 'worse', reasons: [...falls, ...gaps] };
  if (gaps.length > 0) return { verdict: 'insufficient', reasons: gaps };

  // The zeros of failed runs alone must not make a score seem tested.
  const untested = new Set(scores.filter((row) => row.low === undefined).map((row) => nameOf(row.judge, row.node)));
  if (scores.some(({ judge, node }) => !untested.has(nameOf(judge, node)))) return { verdict: 'pass', reasons: [] };
  return { verdict: 'insufficient', reasons: [`no judge scored ${MIN_COUNT} or more cases or runs on both sides`] };
}
