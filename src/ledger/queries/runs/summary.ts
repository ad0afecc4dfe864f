import { literals } from '../../store/database.js';
import type { Snapshot } from '../../store/span-index.js';
import { noSpend, type Spend } from '../../store/spend.js';
import { listItems } from '../../store/tables.js';
import { totalsOf } from '../figures.js';
import type { JudgeScore, RunSummary } from '../shapes.js';
import { sumsSql } from '../spend.js';

type Keyed<Row> = Row & { run: number };

/** The runs with these keys, in the same order. */
export async function summariesOf({ database }: Snapshot, keys: readonly number[]): Promise<RunSummary[]> {
  if (keys.length === 0) return [];
  const chosen = `run IN (${literals(keys)})`;
  const runs = await database.all<Keyed<Omit<RunSummary, 'spend' | 'scores'>>>(`
    SELECT run, trace_id AS traceId, run_id AS spanId, name, ${listItems('agents')} AS agents, org, framework,
      conversation, preview, status, root_missing AS rootMissing, started AS start, duration_ms AS duration, spans,
      invalid_spans AS invalidSpans, violations
    FROM store.runs WHERE ${chosen}`);
  const spends = await database.all<Keyed<Spend & { judge: boolean }>>(
    `SELECT run, judge, ${sumsSql()} FROM store.calls WHERE ${chosen} GROUP BY run, judge`,
  );
  const scores = await database.all<Keyed<JudgeScore>>(`
    SELECT run, judge, favg(score) AS mean, count(score) AS scored, count(*) - count(score) AS failed
    FROM store.scores WHERE ${chosen} GROUP BY run, judge ORDER BY lower(judge), judge`);

  runs.sort((a, b) => keys.indexOf(a.run) - keys.indexOf(b.run));
  return runs.map(({ run, ...summary }) => {
    const spendBy = (judge: boolean): Spend =>
      spends.find((row) => row.run === run && row.judge === judge) ?? noSpend();
    return {
      ...summary,
      spend: totalsOf(spendBy(false)),
      judgeSpend: spendBy(true).calls > 0 ? totalsOf(spendBy(true)) : undefined,
      scores: scores.filter((row) => row.run === run).map(({ run: _, ...score }) => score),
    };
  });
}
