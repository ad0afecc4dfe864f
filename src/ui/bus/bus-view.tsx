import { useLayoutEffect } from 'preact/hooks';
import { Link } from 'wouter-preact';
import type { Page, ThreadKey, ThreadSummary } from '../../ledger/queries/shapes.js';
import { changed, setQuery, useFilter, useQuery, withQuery } from '../address.js';
import { FilterBar } from '../filter/filter-bar.js';
import { count, moment, plural } from '../format.js';
import { useApi } from '../live.js';
import { TextFilter } from '../parts/controls.js';
import { Heading } from '../parts/heading.js';
import { moveFocus } from '../parts/keys.js';
import { Empty, Pending } from '../parts/notices.js';
import { ThreadTimeline } from './timeline.js';

const idOf = ({ org, scope, thread }: ThreadKey) => JSON.stringify([org, scope, thread]);

/** `org` is the filter's, so the selected thread's is `tenant`. */
const selecting = ({ org, scope, thread }: ThreadKey) => ({
  tenant: org,
  scope,
  thread,
  entry: undefined,
  page: undefined,
});

export function BusView() {
  const filter = useFilter();
  const { find, org, tenant = org, scope, thread } = useQuery();
  const answer = useApi<Page<ThreadSummary>>(withQuery('/api/threads', { ...filter, find }));
  const list = answer.data;
  const chosen = tenant && thread && tenant === (org ?? tenant) ? { org: tenant, scope, thread } : undefined;
  // The first thread changes as others commit, so it goes into the address at once.
  const first = chosen ? undefined : list?.items.find((each) => each.org === (org ?? each.org));
  useLayoutEffect(() => first && setQuery(selecting(first)), [first]);

  if (list?.total === 0 && !find && !chosen && Object.keys(filter).length === 0) return <Welcome />;
  return (
    <>
      <Heading title="Bus inspector" detail={chosen?.thread}>
        <p>Each AG-UI thread's state commits, beside the events that caused them</p>
      </Heading>
      <FilterBar>
        <TextFilter name="find" label="Thread" placeholder="Thread, scope or tenant" />
      </FilterBar>
      {list ? (
        <div class="bus">
          <Threads list={list} chosen={chosen} />
          {chosen && <ThreadTimeline key={idOf(chosen)} {...chosen} />}
        </div>
      ) : (
        <Pending answer={answer} />
      )}
    </>
  );
}

function Threads({ list, chosen }: { list: Page<ThreadSummary>; chosen: ThreadKey | undefined }) {
  return (
    <nav class="card threads" aria-label="Threads" onKeyDown={moveFocus}>
      {list.items.map((each) => (
        <Link
          key={idOf(each)}
          data-row
          href={changed(selecting(each))}
          aria-current={chosen && idOf(each) === idOf(chosen) ? 'true' : undefined}
        >
          <strong class="name">{each.thread}</strong>
          <span class="name">{[each.org, each.scope].filter(Boolean).join(' · ')}</span>
          <span class="muted">
            {plural(each.commits, 'commit')} · {plural(each.runs, 'run')}
          </span>
          <span class="muted">{moment(each.last)}</span>
        </Link>
      ))}
      {list.total === 0 && <p class="muted">No thread matches.</p>}
      {list.total > list.items.length && (
        <p class="muted">Search to reach {count(list.total - list.items.length)} older threads.</p>
      )}
    </nav>
  );
}

function Welcome() {
  return (
    <Empty title="No AG-UI threads yet">
      <p>Attach an AG-UI agent to a runtime, and each thread's state commits and raw events appear here.</p>
      <div class="code">{"import { AgentRuntime } from 'spanledger/ag-ui';\n\nnew AgentRuntime().attach(agent);"}</div>
    </Empty>
  );
}
