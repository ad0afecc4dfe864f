import { Link } from 'wouter-preact';
import type { ListedRun, Totals } from '../../ledger/queries/shapes.js';
import { runPath, setFilter, useQuery, viewAddress } from '../address.js';
import { count, decimalsFor, dollars, duration, moment, plural, runDuration } from '../format.js';
import { Cost, Status, Tokens } from '../parts/figures.js';
import { moveFocus } from '../parts/keys.js';
import { RunScores } from '../parts/scores.js';

export function RunsTable({ runs }: { runs: ListedRun[] }) {
  const decimals = decimalsFor(runs.flatMap(({ spend, share }) => [spend.usd, share.spend.usd]));
  return (
    <div class="card scrolls">
      <table class="runs" aria-label="Runs" onKeyDown={moveFocus}>
        <thead>
          <tr>
            <th>Agent</th>
            <th>Tenant</th>
            <th>Status</th>
            <SortHeader label="Started" />
            <SortHeader label="Duration" sort="duration" />
            <SortHeader label="Tokens" sort="tokens" />
            <SortHeader label="Cost" sort="cost" />
            <SortHeader label="Lowest scores" sort="score" first="asc" />
          </tr>
        </thead>
        <tbody>
          {runs.map((run) => (
            <RunRow key={runPath(run)} run={run} decimals={decimals} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function SortHeader({ label, sort, first = 'desc' }: { label: string; sort?: string; first?: 'asc' | 'desc' }) {
  const query = useQuery();
  const active = query.sort === sort;
  const ascending = query.order === 'asc';
  const order = (active ? !ascending : first === 'asc') ? 'asc' : undefined;
  return (
    <th
      class={first === 'desc' ? 'number' : undefined}
      aria-sort={active ? (ascending ? 'ascending' : 'descending') : undefined}
    >
      <button type="button" onClick={() => setFilter({ sort, order })}>
        {label}
      </button>
    </th>
  );
}

function RunRow({ run, decimals }: { run: ListedRun; decimals: number }) {
  const { has, sort } = useQuery();
  const { spend, scores, slowest } = run.share;
  const others = run.agents.filter((agent) => agent !== run.name);
  // The filter may select only some of a run's calls. The figures are theirs, so that they add up.
  const whole = (has === 'judgeCalls' && run.judgeSpend) || run.spend;
  const isPart = spend.calls < whole.calls;
  return (
    <tr>
      <td class="lead">
        <div class="name">
          <Link href={viewAddress(runPath(run))} data-row>
            {run.name}
          </Link>
          {others.length > 0 && <span class="muted"> · {others.join(', ')}</span>}
        </div>
        <div class="about muted">
          {run.framework && <span class="framework">{run.framework}</span>}
          <bdi class="line">{run.preview}</bdi>
        </div>
      </td>
      <td class="name tenant">{run.org ?? <span class="unknown">no tenant</span>}</td>
      <td class="state">
        <div class="badges">
          <Status status={run.status} />
          {run.violations > 0 && <span class="badge bad">{plural(run.violations, 'violation')}</span>}
        </div>
      </td>
      <td class="number muted">{moment(run.start)}</td>
      <td class="number">
        {runDuration(run)}
        {sort === 'latency' && slowest !== undefined && <small>slowest call {duration(slowest)}</small>}
      </td>
      <td class="number tokens">
        <Tokens totals={spend} />
        {isPart && <small>{`${count(spend.calls)} of ${count(whole.calls)} calls`}</small>}
      </td>
      <td class="number cost">
        <Cost totals={spend} decimals={decimals} />
        {isPart && (
          <small>
            of <Cost totals={whole} decimals={decimals} />
          </small>
        )}
        <Apart {...spend} />
      </td>
      <td class="scores">
        <RunScores scores={scores} brief />
      </td>
    </tr>
  );
}

/** The dollars that are no part of the cost. */
function Apart({ estimateUsd, infraUsd }: Totals) {
  return (
    <>
      {estimateUsd !== undefined && <small>estimate {dollars(estimateUsd)}</small>}
      {infraUsd > 0 && <small>infrastructure {dollars(infraUsd)}</small>}
    </>
  );
}
