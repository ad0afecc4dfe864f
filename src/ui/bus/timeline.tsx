import type { BusEntry, ThreadKey, Timeline } from '../../ledger/queries/shapes.js';
import { setQuery, useQuery, withQuery } from '../address.js';
import { clip, count, plural, timeOfDay } from '../format.js';
import { useApi } from '../live.js';
import { Choice, Pager, TextFilter } from '../parts/filters.js';
import { moveFocus } from '../parts/keys.js';
import { ContentOff, Empty, Pending } from '../parts/notices.js';
import { EntryPanel } from './entry-panel.js';

const KINDS: [string, string][] = [
  ['commit', 'Commits'],
  ['event', 'Events'],
];

const reveal = (row: HTMLElement | null) => queueMicrotask(() => row?.scrollIntoView({ block: 'nearest' }));

export function ThreadTimeline(thread: ThreadKey) {
  const { tag, path, show, page, entry } = useQuery();
  const answer = useApi<Timeline>(withQuery('/api/thread', { ...thread, tag, path, show, page }));
  const list = answer.data;
  if (!list) return <Pending answer={answer} />;
  const selected = entry ?? (list.items.find((each) => each.type === 'commit') ?? list.items[0])?.id;
  return (
    <div>
      <search class="filters">
        <TextFilter name="tag" label="Tag" placeholder="e.g. agui.*" suggestions={list.tags} />
        <TextFilter name="path" label="Path" placeholder="e.g. /cart/items" />
        <Choice name="show" label="Show" unset="Commits and events" options={KINDS} />
      </search>
      {!list.hasContent && <ContentOff missing="Diffs, state and raw events" />}
      <div class="split">
        {list.total === 0 ? (
          <Empty title="Nothing in this thread matches" />
        ) : (
          <div>
            <div class="card timeline">
              <div class="entry axis" aria-hidden="true">
                <span>Time</span>
                <span>AG-UI event</span>
                <span>State commit</span>
              </div>
              <ol class="rows" aria-label="Timeline" onKeyDown={(event) => moveFocus(event)?.click()}>
                {list.items.map((each) => (
                  <li key={each.id}>
                    <button
                      type="button"
                      data-row
                      ref={each.id === entry ? reveal : undefined}
                      class={`entry ${each.type}`}
                      aria-current={each.id === selected}
                      tabIndex={each.id === selected || each === list.items[0] ? 0 : -1}
                      onClick={() => setQuery({ ...thread, entry: each.id })}
                    >
                      <time class="muted">{timeOfDay(each.at)}</time>
                      <span class="line">
                        <code>{each.type === 'commit' ? each.tag : String(each.event.type)}</code>{' '}
                        <span class="muted">{gistOf(each)}</span>
                      </span>
                    </button>
                  </li>
                ))}
              </ol>
            </div>
            <Pager list={list} />
          </div>
        )}
        {selected && <EntryPanel thread={thread} id={selected} />}
      </div>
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
