import { Link } from 'wouter-preact';
import type { RunList, RunSummary } from '../../ledger/queries/shapes.js';
import { runAddress, setQuery, useQuery, withQuery } from '../address.js';
import { count, duration, moment, plural } from '../format.js';
import { useApi } from '../live.js';
import { Cost, None, Score, Status, Tokens } from '../parts/figures.js';
import { Choice, Pager, TextFilter } from '../parts/filters.js';
import { moveFocus } from '../parts/keys.js';
import { Empty, Pending } from '../parts/notices.js';

const STATUSES = ['succeeded', 'failed', 'paused', 'cancelled', 'incomplete'];
const FLAGS: [string, string][] = [
  ['violations', 'With violations'],
  ['scores', 'With scores'],
  ['unpriced', 'With unknown cost'],
  ['invalid', 'With invalid spans'],
];

export function RunsView() {
  const answer = useApi<RunList>(withQuery('/api/runs', useQuery()));
  const list = answer.data;
  if (!list) return <Pending answer={answer} />;
  if (list.stored === 0) return <Welcome />;
  return (
    <>
      <div class="heading">
        <h1>Runs</h1>
        <p>
          {list.total < list.stored
            ? `${count(list.total)} of ${plural(list.stored, 'run')}`
            : plural(list.total, 'run')}
        </p>
      </div>
      <search class="filters">
        <TextFilter name="q" label="Search" placeholder="Input, agent, tool, model, conversation or trace id" />
        <Choice name="org" label="Tenant" options={list.orgs} />
        <Choice name="agent" label="Agent" options={list.agents} />
        <Choice name="status" label="Status" options={STATUSES} />
        <Choice name="has" label="Show" options={FLAGS} />
      </search>
      {list.total === 0 ? (
        <Empty title="No run matches">
          <Link href="/runs">Clear the filters</Link>
        </Empty>
      ) : (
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
                <th>Scores</th>
                <th class="number">Violations</th>
              </tr>
            </thead>
            <tbody>
              {list.items.map((run) => (
                <RunRow key={runAddress(run)} run={run} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      <Pager list={list} />
    </>
  );
}

function SortHeader({ label, sort }: { label: string; sort?: string }) {
  const query = useQuery();
  const active = query.sort === sort;
  const ascending = query.order === 'asc';
  const order = active && !ascending ? 'asc' : undefined;
  return (
    <th class="number" aria-sort={active ? (ascending ? 'ascending' : 'descending') : undefined}>
      <button type="button" onClick={() => setQuery({ sort, order, page: undefined })}>
        {label}
      </button>
    </th>
  );
}

function RunRow({ run }: { run: RunSummary }) {
  const others = run.agents.filter((agent) => agent !== run.name);
  return (
    <tr>
      <td class="lead">
        <div class="line">
          <Link href={runAddress(run)} data-row>
            {run.name}
          </Link>
          {others.length > 0 && <span class="muted"> · {others.join(', ')}</span>}
        </div>
        <div class="line muted">
          {run.framework && <span class="framework">{run.framework}</span>}
          {run.preview}
        </div>
      </td>
      <td class="name">{run.org ?? <span class="unknown">no tenant</span>}</td>
      <td>
        <Status status={run.status} />
      </td>
      <td class="number muted">{moment(run.start)}</td>
      <td class="number">
        {run.rootMissing && '≥ '}
        {duration(run.duration)}
      </td>
      <td class="number">
        <Tokens totals={run.spend} />
      </td>
      <td class="number">
        <Cost totals={run.spend} />
      </td>
      <td>
        <div class="badges">
          {run.scores.length === 0 ? <None /> : run.scores.map((score) => <Score key={score.judge} {...score} />)}
        </div>
      </td>
      <td class="number">{run.violations > 0 ? <span class="badge bad">{count(run.violations)}</span> : <None />}</td>
    </tr>
  );
}

function Welcome() {
  return (
    <Empty title="Waiting for the first run">
      <p>Point your application's exporter at this receiver. Runs appear here as their spans arrive.</p>
      <div class="code">{`OTEL_EXPORTER_OTLP_ENDPOINT=${location.origin} node app.js`}</div>
    </Empty>
  );
}
