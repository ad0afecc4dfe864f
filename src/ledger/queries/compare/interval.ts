import { studentt } from 'jstat';
import { total } from '../../../core/total.js';
import type { Estimate } from './shapes.js';

/** Fewer cases or runs than this give no interval. */
export const MIN_COUNT = 5;
const ALPHA = 0.05;

/** Each side's values. If `paired`, they are of the same cases in the same order. */
export interface Samples {
  a: number[];
  b: number[];
  paired: boolean;
}

/** The variance of the difference between the means. */
interface Spread {
  variance: number;
  degrees: number;
}

export const meanOf = (values: readonly number[]): number => total(values, Number) / values.length;

/** The intervals of a `family` of estimates all hold at once 95 times in 100 (Bonferroni). */
export function estimate({ a, b, paired }: Samples, family = 1): Estimate {
  const [meanA, meanB] = [a, b].map((values) => (values.length > 0 ? meanOf(values) : undefined));
  const known = { a: meanA, b: meanB, countA: a.length, countB: b.length };
  if (meanA === undefined || meanB === undefined) return known;
  const difference = meanB - meanA;
  if (Math.min(a.length, b.length) < MIN_COUNT) return { ...known, difference };
  // A few values that happen to agree are no certainty, so the spread is at least as if one had shown no change.
  const leastSquares = difference ** 2;
  const { variance, degrees } = paired ? pairedSpread(a, b, leastSquares) : welchSpread(a, b, leastSquares);
  const margin = variance > 0 ? studentt.inv(1 - ALPHA / 2 / family, degrees) * Math.sqrt(variance) : 0;
  return { ...known, difference, low: difference - margin, high: difference + margin };
}

function squaresOf(values: readonly number[]): number {
  const mean = meanOf(values);
  return total(values, (value) => (value - mean) ** 2);
}

function pairedSpread(a: number[], b: number[], leastSquares: number): Spread {
  const squares = squaresOf(b.map((value, index) => value - (a[index] as number)));
  const degrees = a.length - 1;
  return { variance: Math.max(squares, leastSquares) / degrees / a.length, degrees };
}

/** Welch's, unless the pooled variance is greater: a small side that happens to be all 1 has none of its own. */
function welchSpread(a: number[], b: number[], leastSquares: number): Spread {
  const [degreesA, degreesB] = [a.length - 1, b.length - 1];
  const [squaresA, squaresB] = [squaresOf(a), squaresOf(b)];
  const [partA, partB] = [squaresA / degreesA / a.length, squaresB / degreesB / b.length];
  const variance = partA + partB;
  const pooled = (Math.max(squaresA + squaresB, leastSquares) / (degreesA + degreesB)) * (1 / a.length + 1 / b.length);
  // With sides of one size the two are equal, but for rounding.
  if (pooled > variance * (1 + 1e-9)) return { variance: pooled, degrees: Math.min(degreesA, degreesB) };
  return { variance, degrees: variance ** 2 / (partA ** 2 / degreesA + partB ** 2 / degreesB) };
}
