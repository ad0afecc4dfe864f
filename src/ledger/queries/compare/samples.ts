import type { ScoredRun } from '../../../evals/run-scores.js';
import { meanOf, type Samples } from './interval.js';

export interface ComparedRun extends ScoredRun {
  traceId: string;
  runId: string;
  case?: string;
  /** It holds only scores, which were attached to no span. */
  onlyScores?: boolean;
  /** Undefined unless every call has its price. */
  usd?: number;
  judgeUsd?: number;
  millis: number;
}

export type Read = (run: ComparedRun) => number | undefined;

/** A side's runs in units that are independent of each other: a case with its repeats, or a run without a case. */
export type Units = Map<string | ComparedRun, ComparedRun[]>;

export interface Design {
  a: Units;
  b: Units;
  paired: boolean;
}

/** Pairs by case if most runs of both sides have one. */
export function designOf(a: readonly ComparedRun[], b: readonly ComparedRun[]): Design {
  const hasCases = (runs: readonly ComparedRun[]): boolean =>
    runs.filter((run) => run.case !== undefined).length > runs.length / 2;
  return { a: unitsOf(a), b: unitsOf(b), paired: hasCases(a) && hasCases(b) };
}

function unitsOf(runs: readonly ComparedRun[]): Units {
  const units: Units = new Map();
  for (const run of runs) {
    const key = run.case ?? run;
    if (!units.get(key)?.push(run)) units.set(key, [run]);
  }
  return units;
}

export interface CaseSamples extends Samples {
  /** If paired, the case of each pair. */
  cases: string[];
  /** The units of A that have a value, paired or not. */
  baseline: number;
}

export function samplesOf({ a, b, paired }: Design, read: Read): CaseSamples {
  const [ofA, ofB] = [meansOf(a, read), meansOf(b, read)];
  const baseline = ofA.size;
  if (!paired) return { a: [...ofA.values()], b: [...ofB.values()], paired, cases: [], baseline };
  const cases = [...ofA.keys()].filter((key) => ofB.has(key)) as string[];
  const inOrder = (means: typeof ofA): number[] => cases.map((key) => means.get(key) as number);
  return { a: inOrder(ofA), b: inOrder(ofB), paired, cases, baseline };
}

function meansOf(units: Units, read: Read): Map<unknown, number> {
  const means = new Map<unknown, number>();
  for (const [key, runs] of units) {
    const values = runs.map(read).filter((value) => value !== undefined);
    if (values.length > 0) means.set(key, meanOf(values));
  }
  return means;
}
