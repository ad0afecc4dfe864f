import { useState } from 'preact/hooks';
import { Link } from 'wouter-preact';
import type { AnyEvent, EventList, RunDetail } from '../../ledger/queries/shapes.js';
import { spanAddress, useQuery, withQuery } from '../address.js';
import { timeOfDay } from '../format.js';
import { useApi } from '../live.js';
import { Choice, Pager } from '../parts/controls.js';
import { moveFocus } from '../parts/keys.js';
import { Empty, Pending } from '../parts/notices.js';
import { Value } from '../parts/value.js';
import { eventGist } from './event-gist.js';

export function Events({ run: { traceId, spanId, org } }: RunDetail) {
  const { type, page } = useQuery();
  const answer = useApi<EventList>(withQuery('/api/run/events', { traceId, spanId, org, type, page }));
  const list = answer.data;
  if (!list) return <Pending answer={answer} />;
  if (list.types.length === 0) return <Empty title="This run gave no events" />;
  return (
    <>
      <div class="filters">
        <Choice
          name="type"
          label="Event type"
          options={list.types.map(([name, count]) => [name, `${name} (${count})`])}
        />
      </div>
      <ol class="card events" aria-label="Events" onKeyDown={moveFocus}>
        {list.items.map((event) => (
          <EventRow key={event.event_id} event={event} />
        ))}
      </ol>
      <Pager list={list} />
    </>
  );
}

function EventRow({ event }: { event: AnyEvent }) {
  const [open, setOpen] = useState(false);
  return (
    <li>
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary data-row>
          <time class="muted">{timeOfDay(Number(event.timestamp_ns) / 1e6)}</time>
          <code>{event.event_type}</code>
          <span class="line">{event.agent_name}</span>
          <bdi class="line muted">{eventGist(event)}</bdi>
        </summary>
        {open && (
          <div class="opened">
            <Value value={event} />
            <Link href={spanAddress(event.trace_id, event.span_id)}>Show its span</Link>
          </div>
        )}
      </details>
    </li>
  );
}
