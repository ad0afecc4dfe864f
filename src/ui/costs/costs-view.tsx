import { Link } from 'wouter-preact';
import type { Costs, ScoreRow } from '../../ledger/queries/shapes.js';
import { useQuery, withQuery } from '../address.js';
import { count, plural } from '../format.js';
import { useApi } from '../live.js';
import { Cost, None, SpendTiles, Tile } from '../parts/figures.js';
import { Choice, TextFilter } from '../parts/filters.js';
import { Empty, Notice, Pending } from '../parts/notices.js';
import { Breakdown } from './breakdown.js';

const DIMENSIONS = ['day', 'org', 'agent', 'model'] as const;
const MEASURES: [string, string][] = [
  ['tokens', 'Tokens'],
  ['calls', 'Calls'],
];

export function CostsView() {
  const { org, from, to } = useQuery();
  const answer = useApi<Costs>(withQuery('/api/costs', { org, from, to }));
  return (
    <>
      <div class="heading">
        <h1>Cost and quality</h1>
      </div>
      <search class="filters">
        <Choice name="org" label="Tenant" options={answer.data?.orgs ?? []} />
        <TextFilter type="date" name="from" label="From (UTC)" />
        <TextFilter type="date" name="to" label="To (UTC)" />
        <Choice name="measure" label="Chart" unset="Cost" options={MEASURES} />
      </search>
      {answer.data ? <Figures {...answer.data} /> : <Pending answer={answer} />}
    </>
  );
}

function Figures({ total, judges, withoutTenant, invalidSpans, by, scores }: Costs) {
  const { org } = useQuery();
  const sum = (field: 'scored' | 'failed') => scores.reduce((all, row) => all + row[field], 0);
  return (
    <>
      <dl class="tiles">
        <SpendTiles totals={total} judges={judges} />
        <Tile label="Scores" note={plural(sum('failed'), 'judge failure')}>
          {count(sum('scored'))}
        </Tile>
        {withoutTenant.calls > 0 && (
          <Tile label="Without a tenant" note={plural(withoutTenant.calls, 'call')}>
            <Cost totals={withoutTenant} />
          </Tile>
        )}
        {invalidSpans > 0 && (
          <Tile label="Invalid spans">
            <Link href={withQuery('/runs', { org, has: 'invalid' })}>{count(invalidSpans)}</Link>
          </Tile>
        )}
      </dl>
      {total.unpricedCalls + total.callsWithoutUsage > 0 && (
        <Notice tone="warn">
          <strong>The cost is a lower bound.</strong> It leaves out calls that have no price or reported no usage. Add
          missing models to the processor's <code>prices</code> option.{' '}
          <Link href={withQuery('/runs', { org, has: 'unpriced' })}>Show those runs</Link>
        </Notice>
      )}
      {by.day.length === 0 ? (
        <Empty title="No model calls in this period" />
      ) : (
        <div class="breakdowns">
          {DIMENSIONS.map((dimension) => (
            <Breakdown key={dimension} dimension={dimension} groups={by[dimension]} />
          ))}
        </div>
      )}
      <section class="card breakdown" aria-label="Scores">
        <h2>Scores by judge and node</h2>
        {scores.length === 0 ? (
          <p class="muted">
            No scores in this period. Judges give them, through <code>ManagedAgentGraph</code> or{' '}
            <code>recordEvaluation</code>.
          </p>
        ) : (
          <Scores scores={scores} />
        )}
      </section>
    </>
  );
}

function Scores({ scores }: { scores: ScoreRow[] }) {
  return (
    <table>
      <thead>
        <tr>
          <th>Judge</th>
          <th>Node</th>
          <th>Mean</th>
          <th>Spread, 0 to 1</th>
          <th class="number">Scores</th>
          <th class="number">Judge failures</th>
        </tr>
      </thead>
      <tbody>
        {scores.map(({ judge, node, mean, scored, failed, histogram }) => (
          <tr key={JSON.stringify([judge, node])}>
            <td class="name">{judge}</td>
            <td class="name">{node}</td>
            <td>
              {mean === undefined ? (
                <span class="unknown">unavailable</span>
              ) : (
                <span class="mean">
                  {mean.toFixed(2)}
                  <span class="gauge">
                    <span style={{ width: `${mean * 100}%` }} />
                  </span>
                </span>
              )}
            </td>
            <td>
              <span class="histogram" role="img" aria-label={`Scores in each tenth: ${histogram.join(', ')}`}>
                {histogram.map((inBin, bin) => (
                  <span
                    key={bin}
                    title={`${bin / 10} to ${(bin + 1) / 10}: ${plural(inBin, 'score')}`}
                    style={{ height: `${(100 * inBin) / Math.max(1, ...histogram)}%` }}
                  />
                ))}
              </span>
            </td>
            <td class="number">{count(scored)}</td>
            <td class="number">{failed > 0 ? <span class="badge bad">{count(failed)}</span> : <None />}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
