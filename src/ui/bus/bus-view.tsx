import { Link } from 'wouter-preact';
import type { Page, ThreadKey, ThreadSummary } from '../../ledger/queries/shapes.js';
import { useQuery, withQuery } from '../address.js';
import { count, moment, plural } from '../format.js';
import { useApi } from '../live.js';
import { TextFilter } from '../parts/filters.js';
import { moveFocus } from '../parts/keys.js';
import { Empty, Pending } from '../parts/notices.js';
import { ThreadTimeline } from './timeline.js';

const idOf = ({ org, scope, thread }: Partial<ThreadKey>) => JSON.stringify([org, scope, thread]);

export function BusView() {
  const { find, org, scope, thread, tag, path, show } = useQuery();
  const answer = useApi<Page<ThreadSummary>>(withQuery('/api/threads', { find }));
  const list = answer.data;
  if (!list) return <Pending answer={answer} />;
  if (list.total === 0 && !find) {
    return (
      <Empty title="No AG-UI threads yet">
        <p>Attach an AG-UI agent to a runtime, and each thread's state commits and raw events appear here.</p>
        <div class="code">
          {"import { AgentRuntime } from 'spanledger/ag-ui';\n\nnew AgentRuntime().attach(agent);"}
        </div>
      </Empty>
    );
  }
  const chosen = org && thread ? { org, scope, thread } : list.items[0];
  return (
    <>
      <div class="heading">
        <h1>Bus inspector</h1>
        <p>Each AG-UI thread's state commits, beside the events that caused them</p>
      </div>
      <div class="bus">
        <div>
          <search class="filters">
            <TextFilter name="find" label="Thread" placeholder="Thread, scope or tenant" />
          </search>
          <nav class="card threads" aria-label="Threads" onKeyDown={moveFocus}>
            {list.items.map((each) => (
              <Link
                key={idOf(each)}
                data-row
                href={withQuery('/bus', {
                  org: each.org,
                  scope: each.scope,
                  thread: each.thread,
                  find,
                  tag,
                  path,
                  show,
                })}
                aria-current={chosen && idOf(each) === idOf(chosen) ? 'true' : undefined}
              >
                <strong class="line">{each.thread}</strong>
                <span class="line">{[each.org, each.scope].filter(Boolean).join(' · ')}</span>
                <span class="line muted">
                  {plural(each.commits, 'commit')} · {plural(each.runs, 'run')}
                </span>
                <span class="line muted">{moment(each.last)}</span>
              </Link>
            ))}
            {list.total === 0 && <p class="muted">No thread matches.</p>}
            {list.total > list.items.length && (
              <p class="muted">Search to reach {count(list.total - list.items.length)} older threads.</p>
            )}
          </nav>
        </div>
        {chosen && <ThreadTimeline key={idOf(chosen)} org={chosen.org} scope={chosen.scope} thread={chosen.thread} />}
      </div>
    </>
  );
}
