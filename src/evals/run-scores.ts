// How a run's scores count, for an experiment's summary and for `compare` alike.

/** What one judge made of one node in one run. A node may be judged more than once in a run. */
export interface Marks {
  sum: number;
  scored: number;
  failed: number;
}

export interface ScoredRun {
  failed: boolean;
  /** By `measureKey`. */
  marks: ReadonlyMap<string, Marks>;
}

export const measureKey = (judge: string, node: string): string => JSON.stringify([judge, node]);
export const measureOf = (key: string): [judge: string, node: string] => JSON.parse(key);

/** The measures that any of the runs has, in order. */
export const measuresIn = (runs: readonly ScoredRun[]): string[] =>
  [...new Set(runs.flatMap(({ marks }) => [...marks.keys()]))].sort();

/** A failed run or judge counts as 0, so that failing on hard cases cannot raise a mean. */
export function scoreWithFailures({ failed, marks }: ScoredRun, key: string): number | undefined {
  if (failed) return 0;
  const own = marks.get(key);
  return own && own.sum / (own.scored + own.failed);
}

export function scoreWithoutFailures({ failed, marks }: ScoredRun, key: string): number | undefined {
  const own = marks.get(key);
  return !failed && own?.scored ? own.sum / own.scored : undefined;
}
