import { Link } from 'wouter-preact';
import type { Page, RunDetail, Turn } from '../../ledger/queries/shapes.js';
import { spanAddress, useQuery, withQuery } from '../address.js';
import { duration, shortHash, timeOfDay } from '../format.js';
import { useApi } from '../live.js';
import { Score } from '../parts/figures.js';
import { Pager } from '../parts/filters.js';
import { Empty, Pending } from '../parts/notices.js';
import { Value } from '../parts/value.js';

export function Conversation({ run: { traceId, spanId } }: RunDetail) {
  const { page } = useQuery();
  const answer = useApi<Page<Turn>>(withQuery('/api/run/conversation', { traceId, spanId, page }));
  const list = answer.data;
  if (!list) return <Pending answer={answer} />;
  if (list.total === 0) return <Empty title="No messages or tool calls were recorded" />;
  return (
    <>
      <ol class="conversation" aria-label="Conversation">
        {list.items.map((turn, index) => {
          const { title, note, body } = describe(turn);
          const earlier = turn.type === 'message' && turn.earlier;
          return (
            <li
              key={`${turn.spanId}-${index}`}
              class="card turn"
              data-turn={turn.type === 'message' ? turn.role : turn.type}
            >
              <header>
                <strong>{title}</strong>
                <span class="line muted">{note}</span>
                <Link href={spanAddress(traceId, turn.spanId)} title="Show its span">
                  {earlier ? 'earlier' : timeOfDay(turn.at)}
                </Link>
              </header>
              {body}
            </li>
          );
        })}
      </ol>
      <Pager list={list} />
    </>
  );
}

function Labelled({ label, value }: { label: string; value: unknown }) {
  if (value === undefined) return null;
  return (
    <div>
      <h3>{label}</h3>
      <Value value={value} />
    </div>
  );
}

function describe(turn: Turn) {
  const text = (value: unknown) => value !== undefined && <Value prose value={value} />;
  switch (turn.type) {
    case 'message':
      return {
        title: turn.role === 'user' ? 'User' : (turn.agent ?? turn.role),
        note: turn.model,
        body: text(turn.text),
      };
    case 'error':
      return { title: 'Error', note: turn.agent, body: text(turn.text) };
    case 'tool':
      return {
        title: `Tool: ${turn.name}`,
        note: [turn.agent, turn.duration && duration(turn.duration)].filter(Boolean).join(' · '),
        body: (
          <div class="columns">
            <Labelled label="Arguments" value={turn.input} />
            <Labelled label="Result" value={turn.output} />
            <Labelled label="Error" value={turn.error} />
          </div>
        ),
      };
    case 'handoff':
      return {
        title: `Handoff: ${turn.from} → ${turn.to}`,
        note: <code title={turn.hash}>{shortHash(turn.hash)}</code>,
        body: text(turn.reason),
      };
    case 'violation':
      return { title: turn.cause, note: turn.remediation, body: <Labelled label="Found" value={turn.output} /> };
    case 'score': {
      const scored = Number(turn.score !== undefined);
      return {
        title: <Score judge={turn.judge} mean={turn.score} scored={scored} failed={1 - scored} />,
        note: `score for ${turn.node}`,
        body: text(turn.text),
      };
    }
  }
}
