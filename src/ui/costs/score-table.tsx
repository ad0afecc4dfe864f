import { BINS } from '../../ledger/queries/score-bins.js';
import type { ScoreRow } from '../../ledger/queries/shapes.js';
import { BEHIND, bin } from '../filter/behind.js';
import { RunsLink, useScope } from '../filter/runs-link.js';
import { count, plural } from '../format.js';
import { None } from '../parts/figures.js';

export function ScoreTable({ scores }: { scores: ScoreRow[] }) {
  return (
    <section class="card breakdown" aria-label="Scores">
      <header>
        <h2>Scores by judge and node</h2>
      </header>
      {scores.length === 0 ? (
        <p class="muted">
          No scores match the filter. Judges give them, through <code>ManagedAgentGraph</code> or{' '}
          <code>recordEvaluation</code>.
        </p>
      ) : (
        <table class="score-table">
          <thead>
            <tr>
              <th>Judge</th>
              <th>Node</th>
              <th class="number">Mean</th>
              <th class="number">Lowest</th>
              <th>Spread, 0 to 1</th>
              <th class="number">Scores</th>
              <th class="number">Judge failures</th>
            </tr>
          </thead>
          <tbody>
            {scores.map((row) => (
              <Row key={JSON.stringify([row.judge, row.node])} {...row} />
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

function Row(row: ScoreRow) {
  const { judge, node, mean, lowest, scored, failed } = row;
  const failures = { ...BEHIND.judgeFailures, judge, node };
  const worst = scored > 0 ? { ...BEHIND.scores, judge, node } : failures;
  const figure = (title: string, text: string | undefined, to = worst) => (
    <td class="number" data-title={title}>
      {text === undefined ? <None /> : <RunsLink to={to}>{text}</RunsLink>}
    </td>
  );
  return (
    <tr>
      <td class="name">
        <RunsLink to={worst}>{judge}</RunsLink>
      </td>
      <td class="name">
        <RunsLink to={worst}>{node}</RunsLink>
      </td>
      {figure('Mean', mean?.toFixed(2))}
      {figure('Lowest', lowest?.toFixed(2))}
      <td>
        <Histogram {...row} />
      </td>
      {figure('Scores', scored > 0 ? count(scored) : undefined)}
      {figure('Failures', failed > 0 ? count(failed) : undefined, failures)}
    </tr>
  );
}

function Histogram({ judge, node, histogram }: ScoreRow) {
  const scope = useScope();
  return (
    <div class="columns-chart histogram">
      {BINS.map((range, index) => {
        const scores = histogram[index];
        if (!scores) return <span key={range.min} />;
        const text = `${range.min} to ${range.below ?? 1}: ${plural(scores, 'score')}`;
        return (
          <RunsLink
            key={range.min}
            to={{ ...BEHIND.scores, judge, node, ...bin(range, scope) }}
            title={text}
            aria-label={text}
          >
            <span style={{ height: `${(100 * scores) / Math.max(...histogram)}%` }} />
          </RunsLink>
        );
      })}
    </div>
  );
}
