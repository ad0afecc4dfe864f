// A comparison in words, for the command and the page alike.
import type { Comparison, Estimate, FallenCase, ScoreEstimate, Side } from './shapes.js';

type Write = (value: number) => string;

const score: Write = (value) => value.toFixed(3);
const percent: Write = (value) => `${(value * 100).toFixed(1)}%`;
const dollars: Write = (value) => `$${value.toFixed(6)}`;
const millis: Write = (value) => `${Math.round(value)} ms`;

const RESULTS: Record<ScoreEstimate['verdict'], string> = {
  worse: 'worse',
  better: 'better',
  unclear: 'no clear change',
  insufficient: 'too little to say',
};

/** A header and its rows, of which the first column and the last are text. */
export function figureRows(comparison: Comparison): string[][] {
  const { a, b, paired, scores, failureRate, costUsd, judgeCostUsd, latencyMillis } = comparison;
  const row = (name: string, figures: Estimate, write: Write, result = ''): string[] => {
    const plain = (value?: number): string => (value === undefined ? '-' : write(value));
    const signed = (value?: number): string => {
      if (value === undefined) return '-';
      const size = write(Math.abs(value));
      return size === write(0) ? size : `${value < 0 ? '-' : '+'}${size}`;
    };
    const { difference, low, high, countA, countB } = figures;
    const interval = low === undefined ? '-' : `${signed(low)} to ${signed(high)}`;
    const count = paired ? `${countA}` : `${countA}, ${countB}`;
    return [name, plain(figures.a), plain(figures.b), signed(difference), interval, count, result];
  };
  return [
    ['Figure', a.value, b.value, 'Difference', '95% interval', paired ? 'Cases' : 'Runs', 'Result'],
    ...scores.map((one) => {
      const name = `${one.judge} on ${one.node}${one.failures === 'omitted' ? ', failures left out' : ''}`;
      return row(name, one, score, RESULTS[one.verdict]);
    }),
    row('Failure rate', failureRate, percent),
    row('Cost a run', costUsd, dollars),
    ...(judgeCostUsd.a || judgeCostUsd.b ? [row("Judges' cost a run", judgeCostUsd, dollars)] : []),
    row('Latency', latencyMillis, millis),
  ];
}

export function fallenRows({ a, b, fell }: Comparison): string[][] {
  const row = (one: FallenCase): string[] => [one.case, `${one.judge} on ${one.node}`, score(one.a), score(one.b)];
  return [['Case that fell', 'Score', a.value, b.value], ...fell.map(row)];
}

export function notesOn({ a, b, paired, scores }: Comparison): string[] {
  const unscored = scores
    .filter(({ failures, onlyInA }) => failures === 'zero' && onlyInA > a.unpairedCases)
    .map(
      ({ judge, node, onlyInA }) =>
        `Left out of ${judge} on ${node}: ${onlyInA} case(s) scored only in ${JSON.stringify(a.value)}.`,
    );
  return [paired ? 'Paired by case.' : 'Not paired by case.', ...[a, b].flatMap(notesOnSide), ...unscored];
}

function notesOnSide(side: Side): string[] {
  const { runs, failedRuns, failedJudges, unpricedRuns, unpairedCases, unpairedExamples, runsWithoutCase } = side;
  const name = JSON.stringify(side.value);
  const examples = unpairedExamples.map((id) => JSON.stringify(id)).join(', ');
  const more = unpairedCases > unpairedExamples.length ? ', …' : '';
  return [
    failedRuns + failedJudges > 0 &&
      `In ${name}, ${failedRuns} of ${runs} runs and ${failedJudges} judging(s) failed, and count as scores of 0.`,
    unpairedCases > 0 && `Left out: ${unpairedCases} case(s) that only ${name} has (${examples}${more}).`,
    runsWithoutCase > 0 && `Left out: ${runsWithoutCase} run(s) of ${name} without a case.`,
    unpricedRuns > 0 && `The cost leaves out ${unpricedRuns} run(s) of ${name} with an unpriced call.`,
  ].filter((note) => note !== false);
}

export function verdictText({ a, b, verdict, reasons }: Comparison): string {
  if (verdict === 'pass')
    return `Pass: no score of ${JSON.stringify(b.value)} is clearly below ${JSON.stringify(a.value)}.`;
  return `${verdict === 'worse' ? 'Worse' : 'Too little to say'}: ${reasons.join('; ')}.`;
}
