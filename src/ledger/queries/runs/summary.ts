import { literals } from '../../store/database.js';
import type { Snapshot } from '../../store/span-index.js';
import { type Spend, sumOf } from '../../store/spend.js';
import { listItems } from '../../store/tables.js';
import type { Selection } from '../counted.js';
import { totalsOf } from '../figures.js';
import { SCORE_ORDER, SCORE_SQL } from '../scores.js';
import type { JudgeScore, ListedRun, RunSummary } from '../shapes.js';
import { sumsSql } from '../spend.js';

type Keyed<Row> = Row & { run: number };
type Shared = Pick<Selection, 'calls' | 'scores'>;

const WHOLE: Shared = { calls: 'NOT judge', scores: 'true' };

/** The runs with these keys, in the same order, each with its share of a selection. */
export async function summariesOf(snapshot: Snapshot, keys: readonly number[], shared = WHOLE): Promise<ListedRun[]> {
  if (keys.length === 0) return [];
  const { database } = snapshot;
  const chosen = `run IN (${literals(keys)})`;
  const runs = await database.all<Keyed<Omit<RunSummary, 'spend' | 'scores' | 'labels'> & { labels?: string }>>(`
    SELECT run, trace_id AS traceId, run_id AS spanId, name, ${listItems('agents')} AS agents, org, framework,
      conversation, labels, preview, status, error_type AS errorType, root_missing AS rootMissing, started AS start,
      duration_ms AS duration, spans, invalid_spans AS invalidSpans, violations
    FROM store.runs WHERE ${chosen}`);
  const spends = await database.all<Keyed<Spend & { judge: boolean; isShared?: boolean; slowest?: number }>>(`
    SELECT run, judge, ${shared.calls} AS isShared, max(latency_ms) AS slowest, ${sumsSql()}
    FROM store.calls WHERE ${chosen} GROUP BY ALL`);
  const scoresWhere = (condition: string) =>
    database.all<Keyed<JudgeScore>>(`
      SELECT run, ${SCORE_SQL} FROM store.scores WHERE ${chosen} AND ${condition}
      GROUP BY run, judge, node ORDER BY ${SCORE_ORDER}`);
  const scores = await scoresWhere('true');
  const sharedScores = shared === WHOLE ? scores : await scoresWhere(shared.scores);

  runs.sort((a, b) => keys.indexOf(a.run) - keys.indexOf(b.run));
  return runs.map(({ run, labels = '{}', ...summary }) => {
    const own = <Row>(rows: Keyed<Row>[]) => rows.filter((row) => row.run === run).map(({ run: _, ...row }) => row);
    const spend = (counts: (row: (typeof spends)[number]) => unknown) =>
      totalsOf(sumOf(spends.filter((row) => row.run === run && counts(row))));
    const judgeSpend = spend(({ judge }) => judge);
    return {
      ...summary,
      labels: JSON.parse(labels),
      spend: spend(({ judge }) => !judge),
      judgeSpend: judgeSpend.calls > 0 ? judgeSpend : undefined,
      scores: own(scores),
      share: {
        spend: spend(({ isShared }) => isShared),
        scores: own(sharedScores),
        slowest: own(spends).find(({ isShared }) => isShared)?.slowest,
      },
    };
  });
}
