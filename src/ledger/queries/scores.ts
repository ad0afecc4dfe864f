import type { Snapshot } from '../store/span-index.js';
import { type Filter, where } from './filter.js';
import type { ScoreRow } from './shapes.js';

const BINS = 10;

/** Each judge's scores for each node. A failed judge is counted, and is no score of 0. */
export function scores({ database }: Snapshot, filter: Filter): Promise<ScoreRow[]> {
  const bins = Array.from({ length: BINS }, (_, bin) => `count(*) FILTER (bin = ${bin})`);
  return database.all<ScoreRow>(`
    SELECT judge, node, favg(score) AS mean, count(score) AS scored, count(*) - count(score) AS failed,
      [${bins}] AS histogram
    FROM (
      SELECT *, CASE WHEN score = 1 THEN ${BINS - 1} ELSE floor(score * ${BINS}) END AS bin
      FROM store.scores WHERE ${where('scores', filter)}
    )
    GROUP BY judge, node ORDER BY lower(judge), judge, lower(node), node`);
}
