import { Link } from 'wouter-preact';
import type { Attachment, Turn } from '../../ledger/queries/shapes.js';
import { spanAddress } from '../address.js';
import { date, duration, moment, shortHash, timeOfDay } from '../format.js';
import { Status } from '../parts/figures.js';
import { Score } from '../parts/scores.js';
import { Value } from '../parts/value.js';

const ROLES = new Map([
  ['user', 'User'],
  ['system', 'System'],
  ['developer', 'Developer'],
]);

export function Turns({ traceId, turns }: { traceId: string; turns: Turn[] }) {
  const time = new Set(turns.map(({ at }) => date(at))).size > 1 ? moment : timeOfDay;
  return (
    <ol class="conversation" aria-label="Conversation">
      {turns.map((turn, index) => {
        const { title, note, body } = describe(turn);
        return (
          <li
            key={`${turn.spanId}-${index}`}
            class="card turn"
            data-turn={turn.type === 'message' ? turn.role : turn.type}
          >
            <header>
              <strong>{title}</strong>
              {turn.type === 'tool' && turn.status && (
                <Status status={turn.status === 'paused' ? 'waiting' : turn.status} />
              )}
              <span class="name muted">{note}</span>
              <Link href={spanAddress(traceId, turn.spanId)} title="Show its span">
                {turn.earlier ? 'earlier' : time(turn.at)}
              </Link>
            </header>
            {body}
          </li>
        );
      })}
    </ol>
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

/** Files are recorded as their type, size and hash, and the page loads no link. */
function AttachmentPart({ part: { type, ...fields } }: { part: Attachment }) {
  return (
    <Labelled
      label={/image/i.test(JSON.stringify([type, fields]).slice(0, 200)) ? 'Image' : `Attachment: ${type}`}
      value={fields}
    />
  );
}

function describe(turn: Turn) {
  const text = (value: unknown) => value !== undefined && value !== '' && <Value prose value={value} />;
  switch (turn.type) {
    case 'message': {
      const isAgents = turn.role === 'assistant';
      return {
        // A history does not say which agent spoke.
        title: isAgents ? (!turn.earlier && turn.agent) || 'Assistant' : (ROLES.get(turn.role) ?? turn.role),
        note: isAgents ? turn.model : turn.agent && !turn.earlier && `to ${turn.agent}`,
        body: (
          <div class="parts">
            {text(turn.text)}
            {turn.attachments?.map((attachment, index) => (
              <AttachmentPart key={index} part={attachment} />
            ))}
          </div>
        ),
      };
    }
    case 'error':
      return { title: 'Error', note: turn.agent, body: text(turn.text) };
    case 'tool':
      return {
        title: `Tool: ${turn.name}`,
        note: [!turn.earlier && turn.agent, turn.duration && duration(turn.duration)].filter(Boolean).join(' · '),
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
      return {
        title: turn.cause,
        note: [turn.policies ?? turn.remediation].flat().join(', '),
        body: <Labelled label="Found" value={turn.output} />,
      };
    case 'score':
      return {
        title: <Score name={turn.judge} score={turn.score} />,
        note: `score for ${turn.node}`,
        body: text(turn.text),
      };
  }
}
