import { Spanledger } from '../../core/events/attributes.js';
import type { RunSummary, SpanDetail, SpanRow } from '../../ledger/queries/shapes.js';
import { withQuery } from '../address.js';
import { duration } from '../format.js';
import { useApi } from '../live.js';
import { Notice, Pending } from '../parts/notices.js';
import { tokenSplit } from '../parts/tiles.js';
import { Facts, Value } from '../parts/value.js';
import { eventGist } from './event-gist.js';

function policiesIn(detail: SpanDetail | undefined): string | undefined {
  const policies = detail?.attributes[Spanledger.guardrailPolicies];
  return Array.isArray(policies) ? policies.join(', ') : undefined;
}

export function SpanPanel({ run, span }: { run: RunSummary; span: SpanRow }) {
  const answer = useApi<SpanDetail>(
    withQuery('/api/span', { traceId: run.traceId, spanId: span.spanId, org: run.org }),
  );
  const detail = answer.data;
  return (
    <aside class="card panel" aria-label="Selected span">
      <h2>{span.name}</h2>
      <Facts
        facts={{
          Status: span.status,
          Error: detail?.error,
          Policy: policiesIn(detail),
          Starts: `${duration(Math.max(0, span.start - run.start))} into the run`,
          Duration: span.duration > 0 ? duration(span.duration) : undefined,
          Tokens: span.spend?.tokens ? tokenSplit(span.spend) : undefined,
          'Span id': span.spanId,
        }}
      />
      {span.invalid && <Notice tone="warn">This span gave no event: {span.invalid}</Notice>}
      {detail ? (
        <>
          {detail.events.map((event, index) => (
            <details key={event.event_id} open={index === 0}>
              <summary>
                <code>{event.event_type}</code>
                <bdi class="gist">{eventGist(event)}</bdi>
              </summary>
              <Value value={{ payload: event.payload, metadata: event.metadata }} />
            </details>
          ))}
          <details open={detail.events.length === 0}>
            <summary>Attributes</summary>
            <Value value={detail.attributes} />
          </details>
          <details>
            <summary>Resource</summary>
            <Value value={detail.resource} />
          </details>
        </>
      ) : (
        <Pending answer={answer} />
      )}
    </aside>
  );
}
