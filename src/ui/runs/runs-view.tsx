import { Link } from 'wouter-preact';
import type { RunList } from '../../ledger/queries/shapes.js';
import { conversationAddress, useQuery, withQuery } from '../address.js';
import { FilterBar } from '../filter/filter-bar.js';
import { count, plural } from '../format.js';
import { useApi } from '../live.js';
import { Choice, Pager, TextFilter } from '../parts/controls.js';
import { Heading } from '../parts/heading.js';
import { Empty, Pending } from '../parts/notices.js';
import { RunsTable } from './runs-table.js';

const HAS: [string, string][] = [
  ['violations', 'With violations'],
  ['calls', 'With model calls'],
  ['timed', 'With timed calls'],
  ['unpriced', 'With unknown cost'],
  ['estimates', 'With estimates'],
  ['infra', 'With infrastructure cost'],
  ['scores', 'With scores'],
  ['judgeCalls', "With judges' calls"],
  ['judgeFailures', 'With judge failures'],
  ['invalid', 'With invalid spans'],
];

export function RunsView() {
  const query = useQuery();
  const answer = useApi<RunList>(withQuery('/api/runs', query));
  const list = answer.data;
  if (list?.stored === 0) return <Welcome />;
  return (
    <>
      <Heading title="Runs">
        {list && (
          <p>
            {list.total < list.stored && `${count(list.total)} of `}
            {plural(list.stored, 'run')}
          </p>
        )}
        {query.org && query.conversation && <Link href={conversationAddress(query)}>Read this conversation</Link>}
      </Heading>
      <FilterBar>
        <Choice name="has" label="Show" options={HAS} />
        <TextFilter name="q" label="Search" placeholder="Input, name or id" />
      </FilterBar>
      {!list ? (
        <Pending answer={answer} />
      ) : list.total === 0 ? (
        <Empty title="No run matches">
          <Link href="/runs">Show all runs</Link>
        </Empty>
      ) : (
        <>
          <RunsTable runs={list.items} />
          <Pager list={list} />
        </>
      )}
    </>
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
