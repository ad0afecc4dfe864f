import { describe, expect, test } from 'vitest';
import { measureKey } from '../../../src/evals/run-scores.js';
import { comparisonOf } from '../../../src/ledger/queries/compare/comparison.js';
import { estimate } from '../../../src/ledger/queries/compare/interval.js';
import { notesOn } from '../../../src/ledger/queries/compare/text.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const KEYS = times(20, (judge) => measureKey(`judge-${judge}`, 'desk'));

/** A run with one score for each judge. `null` is a judge that failed, and 'failed' in place of the list a run that did. */
function runOf(scores, id = undefined) {
  const failed = scores === 'failed';
  const marksOf = (score) => ({ sum: score ?? 0, scored: score === null ? 0 : 1, failed: score === null ? 1 : 0 });
  const marks = new Map(failed ? [] : [scores].flat().map((score, judge) => [KEYS[judge], marksOf(score)]));
  return { case: id, failed, marks, usd: failed ? 0 : 1, millis: failed ? 1 : 100 };
}
const cases = (count, scoresOf) => times(count, (index) => runOf(scoresOf(index), `case-${index}`));
const compared = (a, b) => comparisonOf('version', { value: 'a', runs: a }, { value: 'b', runs: b });

/** Park and Miller's generator. */
function seeded(seed) {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}
const clamp = (score) => Math.min(1, Math.max(0, score));
const shareWorse = (trials, trial) => times(trials, trial).filter(({ verdict }) => verdict === 'worse').length / trials;

describe('intervals', () => {
  // Student's sleep data, with the intervals that R's t.test gives.
  const a = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2];
  const b = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
  test.each([
    [true, 0.7001142, 2.4598858],
    [false, -0.2054832, 3.3654832],
  ])('are those of the textbook (paired: %s)', (paired, low, high) => {
    expect(estimate({ a, b, paired })).toMatchObject({ low: expect.closeTo(low, 5), high: expect.closeTo(high, 5) });
  });
});

describe('in a seeded simulation', () => {
  const SCORES = {
    graded: ({ normal }, level) => clamp(level + 0.15 * normal()),
    'pass or fail': ({ uniform }, level) => Number(uniform() < level),
    'nearly always 1': ({ uniform }) => Number(uniform() < 0.9),
    failing: (random, level) => (random.uniform() < 0.1 ? null : SCORES.graded(random, level)),
  };
  const SIZES = [
    { judges: 1, a: 5, b: 5, paired: true },
    { judges: 20, a: 6, b: 6, paired: true },
    { judges: 1, a: 50, b: 50, paired: true },
    { judges: 20, a: 30, b: 30, paired: true },
    { judges: 5, a: 5, b: 100, paired: false },
    { judges: 5, a: 100, b: 5, paired: false },
    { judges: 5, a: 30, b: 30, paired: false },
  ];
  test.each(Object.keys(SCORES))(
    'equal versions fail at most one time in twenty, with %s scores',
    (kind) => {
      const random = seeded(7);
      for (const { judges, a, b, paired } of SIZES) {
        const share = shareWorse(400, () => {
          const levels = times(a, () => 0.4 + 0.5 * random.uniform());
          const run = (index) => {
            const scores = times(judges, () => SCORES[kind](random, paired ? levels[index] : 0.7));
            return runOf(scores, paired ? `case-${index}` : undefined);
          };
          return compared(times(a, run), times(b, run));
        });
        expect(share, JSON.stringify({ judges, a, b })).toBeLessThanOrEqual(0.05);
      }
    },
    120_000,
  );

  test.each([1, 10])(
    'a drop of 0.1 over 100 paired cases is caught in one of %i judges',
    (judges) => {
      const random = seeded(11);
      const share = shareWorse(200, () => {
        const levels = times(100, () => 0.4 + 0.4 * random.uniform());
        const side = (drop) =>
          cases(100, (index) => times(judges, (judge) => SCORES.graded(random, levels[index] - (judge ? 0 : drop))));
        return compared(side(0), side(0.1));
      });
      expect(share).toBeGreaterThanOrEqual(0.9);
    },
    120_000,
  );
});

test.each([
  ['equal scores without variance', cases(10, () => 0.8), cases(10, () => 0.8), 'pass'],
  ['a difference that is only rounding', cases(50, () => 0.1 + 0.2), cases(50, () => 0.3), 'pass'],
  ['a steady fall', cases(10, () => 0.8), cases(10, () => 0.7), 'worse'],
  ['a steady fall without cases', times(10, () => runOf(0.8)), times(10, () => runOf(0.7)), 'worse'],
  ['a rise', cases(10, () => 0.7), cases(10, () => 0.8), 'pass'],
  ['four cases', cases(4, () => 1), cases(4, () => 0), 'insufficient'],
  ['one case, repeated', times(50, () => runOf(1, 'x')), times(50, () => runOf(0, 'x')), 'insufficient'],
  ['no judges', cases(10, () => []), cases(10, () => []), 'insufficient'],
  ['runs that mostly fail', cases(20, () => 0), cases(20, (i) => (i < 11 ? 'failed' : 1)), 'insufficient'],
  ['a baseline that mostly fails', cases(20, (i) => (i < 11 ? 'failed' : 1)), cases(20, () => 1), 'insufficient'],
  [
    'one of two judges mostly failing',
    cases(20, () => [1, 1]),
    cases(20, (i) => [1, i < 11 ? null : 1]),
    'insufficient',
  ],
  ['a judge that is gone', cases(20, () => [1, 1]), cases(20, () => [1]), 'insufficient'],
  ['a judge that is new', cases(20, () => [1]), cases(20, () => [1, 0]), 'pass'],
  ['a candidate that stopped early', cases(20, () => 1), cases(9, () => 1), 'insufficient'],
  ["a fall behind the baseline's failures", cases(20, (i) => (i < 6 ? null : 0.9)), cases(20, () => 0.7), 'worse'],
  ["a fall behind the candidate's one failure", cases(20, () => 0.9), cases(20, (i) => (i ? 0.88 : null)), 'worse'],
])('%s', (_name, a, b, verdict) => {
  expect(compared(a, b).verdict).toBe(verdict);
});

test.each(['failed', null])(
  'failing on the hard cases (%s) lowers the mean, and leaves cost and latency alone',
  (failure) => {
    const result = compared(
      cases(10, (i) => (i < 4 ? 0.5 : 1)),
      cases(10, (i) => (i < 4 ? failure : 1)),
    );
    expect(result).toMatchObject({ costUsd: { b: 1 }, latencyMillis: { b: 100 } });
    expect(result.scores[0]).toMatchObject({ a: 0.8, b: 0.6 });
  },
);

test('cases in which the candidate did not reach the node are told of', () => {
  const result = compared(
    cases(10, () => 1),
    cases(10, (i) => (i < 3 ? [] : 1)),
  );
  expect(notesOn(result)).toContain('Left out of judge-0 on desk: 3 case(s) scored only in "a".');
});

test('repeats are averaged first, and cases on one side are named and left out', () => {
  const a = [...cases(5, () => 1), runOf(0, 'old')];
  const b = [...cases(5, () => 1), ...times(3, () => runOf(0, 'case-2')), runOf(0, 'new'), runOf(0)];
  expect(compared(a, b)).toMatchObject({
    scores: [{ a: 1, b: 0.85, countB: 5 }],
    a: { unpairedExamples: ['old'] },
    b: { unpairedExamples: ['new'], runsWithoutCase: 1 },
    fell: [{ case: 'case-2', a: 1, b: 0.25 }],
  });
});
