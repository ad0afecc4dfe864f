import { allOf } from '../store/database.js';
import type { Snapshot } from '../store/span-index.js';
import { type Filter, scoreIs, where } from './filter.js';
import { BINS } from './score-bins.js';
import type { ScoreRow } from './shapes.js';

/** The fields of `JudgeScore`, over a group of scores. A failed judge is counted, and is no score of 0. */
export const SCORE_SQL = `judge, node, favg(score) AS mean, min(score) AS lowest, count(score) AS scored,
  count(*) - count(score) AS failed`;
export const SCORE_ORDER = 'lower(judge), judge, lower(node), node';

/** Each judge's scores for each node. */
export function scores({ database }: Snapshot, filter: Filter): Promise<ScoreRow[]> {
  const bins = BINS.map(({ min, below }) => `count(*) FILTER (${allOf(scoreIs('>=', min), scoreIs('<', below))})`);
  return database.all<ScoreRow>(`
    SELECT ${SCORE_SQL}, [${bins}] AS histogram
    FROM store.scores WHERE ${where('scores', filter)} GROUP BY judge, node ORDER BY ${SCORE_ORDER}`);
}
