import type { JudgeScore } from '../../ledger/queries/shapes.js';
import { plural } from '../format.js';
import { None } from './figures.js';

const levelOf = (score: number | undefined) =>
  score === undefined ? 'failed' : score >= 0.7 ? 'high' : score >= 0.4 ? 'middle' : 'low';

export function Score({ name, score, title }: { name: string; score: number | undefined; title?: string }) {
  return (
    <span class="badge score" data-level={levelOf(score)} title={title}>
      <span>{name}</span> <b>{score?.toFixed(2) ?? 'failed'}</b>
    </span>
  );
}

const byLowest = (a: JudgeScore, b: JudgeScore): number => (a.lowest ?? Infinity) - (b.lowest ?? Infinity) || 0;

/** A mean would hide one bad answer, so these are the lowest scores: each node's, or each judge's if `brief`. */
export function RunScores({ scores, brief }: { scores: JudgeScore[]; brief?: boolean }) {
  if (scores.length === 0) return <None />;
  const judges = Map.groupBy(scores.toSorted(byLowest), ({ judge }) => judge);
  return (
    <div class="badges">
      {[...judges.values()].flatMap((nodes) =>
        nodes
          .slice(0, brief ? 1 : undefined)
          .map(({ judge, node, lowest, scored, failed }) => (
            <Score
              key={JSON.stringify([judge, node])}
              name={brief && nodes.length === 1 ? judge : `${judge} · ${node}`}
              score={lowest}
              title={`${node}: the lowest of ${plural(scored, 'score')}; ${failed} failed`}
            />
          )),
      )}
    </div>
  );
}
