import type { JudgeScore, ScoreRow } from '../queries/shapes.js';
import type { Outline } from './outline.js';

const BINS = 10;

/** Each judge's scores among these spans, for each node if asked. A failed judge is counted, and is no score of 0. */
export function scoresOf(outlines: Iterable<Outline>, byNode: boolean): ScoreRow[] {
  const rows = new Map<string, ScoreRow>();
  for (const { highlights } of outlines) {
    if (!highlights?.evaluation) continue;
    const { name: judge, node_key, score } = highlights.evaluation;
    const node = byNode ? node_key : '';
    const key = `${judge.length}:${judge}${node}`;
    const row: ScoreRow = rows.get(key) ?? { judge, node, scored: 0, failed: 0, histogram: new Array(BINS).fill(0) };
    rows.set(key, row);
    if (score === undefined) row.failed++;
    else {
      const mean = row.mean ?? 0;
      row.mean = mean + (score - mean) / ++row.scored;
      const bin = Math.min(BINS - 1, Math.floor(score * BINS));
      row.histogram[bin] = (row.histogram[bin] as number) + 1;
    }
  }
  return [...rows.values()].sort((a, b) => a.judge.localeCompare(b.judge) || a.node.localeCompare(b.node));
}

export function scoresByJudge(outlines: Iterable<Outline>): JudgeScore[] {
  return scoresOf(outlines, false).map(({ judge, mean, scored, failed }) => ({ judge, mean, scored, failed }));
}
