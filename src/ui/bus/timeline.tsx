import { Link } from 'wouter-preact';
import type { BusEntry, ThreadKey, Timeline } from '../../ledger/queries/shapes.js';
import { conversationAddress, setQuery, useQuery, withQuery } from '../address.js';
import { clip, count, date, plural, timeOfDay } from '../format.js';
import { useApi } from '../live.js';
import { Choice, Pager, TextFilter } from '../parts/controls.js';
import { keepInSight, moveFocus } from '../parts/keys.js';
import { ContentOff, Empty, Pending } from '../parts/notices.js';
import { EntryPanel } from './entry-panel.js';

const KINDS: [string, string][] = [
  ['commit', 'Commits'],
  ['event', 'Events'],
];

/** Scrolls the list, and not the page. */
function reveal(row: HTMLElement | null) {
  queueMicrotask(() => {
    const box = row?.closest('ol');
    if (row && box) keepInSight(box, row.offsetTop, row.offsetHeight);
  });
}

export function ThreadTimeline(thread: ThreadKey) {
  const { tag, path, show, page, entry } = useQuery();
  const answer = useApi<Timeline>(withQuery('/api/thread', { ...thread, tag, path, show, page, entry }));
  const list = answer.data;
  const selected = entry ?? (list?.items.find((each) => each.type === 'commit') ?? list?.items[0])?.id;
  return (
    <section aria-label="Selected thread">
      <header class="heading">
        <h2>{[thread.org, thread.scope, thread.thread].filter(Boolean).join(' / ')}</h2>
        {list?.items.some((each) => each.type === 'event' || each.inRun) && (
          <Link href={conversationAddress({ org: thread.org, conversation: thread.thread })}>
            Read its conversation
          </Link>
        )}
      </header>
      <search class="filters">
        <TextFilter name="tag" label="Tag" placeholder="e.g. agui.*" suggestions={list?.tags} />
        <TextFilter name="path" label="Path" placeholder="e.g. /cart/items" />
        <Choice name="show" label="Show" options={KINDS} />
      </search>
      {list?.hasContent === false && <ContentOff missing="Diffs, state and raw events" />}
      {list ? (
        <div class="split">
          {list.total === 0 ? (
            <Empty title="Nothing in this thread matches" />
          ) : (
            <Entries list={list} selected={selected} />
          )}
          {selected && <EntryPanel thread={thread} id={selected} />}
        </div>
      ) : (
        <Pending answer={answer} />
      )}
    </section>
  );
}

function Entries({ list, selected }: { list: Timeline; selected: string | undefined }) {
  const days = list.items.map(({ at }) => date(at));
  return (
    <div>
      <div class="card timeline">
        <div class="entry axis" aria-hidden="true">
          <span>Time</span>
          <span>AG-UI event</span>
          <span>State commit</span>
        </div>
        <ol class="rows" aria-label="Timeline" onKeyDown={(event) => moveFocus(event)?.click()}>
          {list.items.map((each, index) => (
            <li key={each.id}>
              {days[index] !== days[index - 1] && <h3 class="day">{days[index]}</h3>}
              <button
                type="button"
                data-row
                ref={each.id === selected ? reveal : undefined}
                class={`entry ${each.type}`}
                aria-current={each.id === selected}
                tabIndex={each.id === selected || index === 0 ? 0 : -1}
                onClick={() => setQuery({ entry: each.id })}
              >
                <time class="muted">{timeOfDay(each.at)}</time>
                <span class="line">
                  <code>{each.type === 'commit' ? each.tag : String(each.event.type)}</code>{' '}
                  <bdi class="muted">{gistOf(each)}</bdi>
                </span>
              </button>
            </li>
          ))}
        </ol>
      </div>
      <Pager list={list} />
    </div>
  );
}

function gistOf(entry: BusEntry): string {
  if (entry.type === 'commit') {
    if (entry.beforeHash === entry.afterHash) return 'no change';
    return clip(entry.changes?.map((change) => change.path || '/').join(' ') ?? '', 120);
  }
  const { type, delta, content, toolCallName, stepName, name, message, runId, omitted } = entry.event;
  if (type === 'SHORTENED') return `${count(Number(omitted))} more events were not recorded`;
  if (Array.isArray(delta)) return plural(delta.length, 'operation');
  const text = [delta, content, toolCallName, stepName, name, message, runId].find(
    (field) => typeof field === 'string',
  );
  return clip(text ?? '', 120);
}
