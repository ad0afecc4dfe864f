import { Link, useParams } from 'wouter-preact';
import type { RunDetail } from '../../ledger/queries/shapes.js';
import { runPath, useQuery, viewAddress, withQuery } from '../address.js';
import { plural } from '../format.js';
import { useApi } from '../live.js';
import { ContentOff, NoSuchPage, Notice, Pending } from '../parts/notices.js';
import { Agents } from './agents.js';
import { RunConversation } from './conversation.js';
import { Events } from './events.js';
import { RunHeading, RunTiles } from './run-summary.js';
import { Waterfall } from './waterfall.js';

const TABS = [
  { tab: '', label: 'Waterfall', View: Waterfall },
  { tab: 'agents', label: 'Agents and handoffs', View: Agents },
  { tab: 'conversation', label: 'Conversation', View: RunConversation },
  { tab: 'events', label: 'Events', View: Events },
] as const;

const tabNamed = (name = '') => TABS.find(({ tab }) => tab === name.toLowerCase());

export function RunView() {
  const { traceId = '', spanId, tab } = useParams<{ traceId: string; spanId?: string; tab?: string }>();
  // A tab may follow the trace id directly.
  const hasSpan = tab !== undefined || !tabNamed(spanId);
  const current = tabNamed(hasSpan ? tab : spanId);
  if (!current || (hasSpan && !/^[0-9a-f]{16}$/i.test(spanId ?? ''))) return <NoSuchPage />;
  return <Run key={traceId} traceId={traceId} spanId={hasSpan ? spanId : undefined} current={current} />;
}

function Run({ traceId, spanId, current }: { traceId: string; spanId?: string; current: (typeof TABS)[number] }) {
  const { span, org } = useQuery();
  const answer = useApi<RunDetail>(withQuery('/api/run', { traceId, spanId, org }));
  const detail = answer.data;
  if (!detail) return <Pending answer={answer} />;
  const { run } = detail;
  const path = runPath({ traceId: run.traceId, spanId: spanId ?? run.spanId });
  return (
    <>
      <RunHeading {...detail} />
      {run.rootMissing && (
        <Notice tone="warn">
          <strong>This run's root span has not arrived.</strong> It is still running, or its process stopped first. The
          work that finished is below.
        </Notice>
      )}
      {run.invalidSpans > 0 && (
        <Notice tone="warn">
          <strong>{plural(run.invalidSpans, 'invalid span')} gave no event.</strong>{' '}
          {detail.spans.find((span) => span.invalid)?.invalid}
        </Notice>
      )}
      {!detail.hasContent && !run.rootMissing && run.org !== undefined && (
        <ContentOff missing="Prompts, answers and tool data" />
      )}
      <RunTiles run={run} eventsOf={(type) => viewAddress(`${path}/events`, { span, type })} />
      <nav aria-label="This run" class="tabs ruled">
        {TABS.map((each) => (
          <Link
            key={each.label}
            href={viewAddress(each.tab ? `${path}/${each.tab}` : path, { span })}
            aria-current={each === current ? 'page' : undefined}
          >
            {each.label}
          </Link>
        ))}
      </nav>
      <current.View {...detail} />
    </>
  );
}
