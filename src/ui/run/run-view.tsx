import { Link } from 'wouter-preact';
import type { RunDetail } from '../../ledger/queries/shapes.js';
import { runAddress, withQuery } from '../address.js';
import { count, duration, moment, plural } from '../format.js';
import { useApi } from '../live.js';
import { None, Score, SpendTiles, Status, Tile } from '../parts/figures.js';
import { ContentOff, Notice, Pending } from '../parts/notices.js';
import { Agents } from './agents.js';
import { Conversation } from './conversation.js';
import { Events } from './events.js';
import { Waterfall } from './waterfall.js';

const TABS = [
  { tab: undefined, label: 'Waterfall', View: Waterfall },
  { tab: 'agents', label: 'Agents and handoffs', View: Agents },
  { tab: 'conversation', label: 'Conversation', View: Conversation },
  { tab: 'events', label: 'Events', View: Events },
] as const;

export type RunAddress = { traceId: string; spanId?: string; tab?: string };

export function RunView({ traceId, spanId, tab }: RunAddress) {
  const answer = useApi<RunDetail>(withQuery('/api/run', { traceId, spanId }));
  const detail = answer.data;
  if (!detail) return <Pending answer={answer} />;
  const { run } = detail;
  const current = TABS.find((each) => each.tab === tab) ?? TABS[0];
  return (
    <>
      <div class="heading">
        <Link href="/runs" class="crumb">
          Runs
        </Link>
        <h1>{run.name}</h1>
        <Status status={run.status} />
      </div>
      <Provenance {...detail} />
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
      {!detail.hasContent && run.org !== undefined && <ContentOff missing="Prompts, answers and tool data" />}
      <dl class="tiles">
        <Tile label="Duration" note={plural(run.spans, 'span')}>
          {run.rootMissing && '≥ '}
          {duration(run.duration)}
        </Tile>
        <SpendTiles totals={run.spend} judges={run.judgeSpend} />
        <Tile label="Violations">{count(run.violations)}</Tile>
        <Tile label="Scores">
          <div class="badges">
            {run.scores.length === 0 ? <None /> : run.scores.map((score) => <Score key={score.judge} {...score} />)}
          </div>
        </Tile>
      </dl>
      <nav aria-label="This run" class="tabs ruled">
        {TABS.map((each) => (
          <Link
            key={each.label}
            href={each.tab ? `${runAddress(run)}/${each.tab}` : runAddress(run)}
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

function Provenance({ run, thread }: RunDetail) {
  const facts = {
    Tenant: run.org ?? 'no tenant',
    Framework: run.framework,
    Started: moment(run.start),
    Conversation: run.conversation && (
      <Link href={withQuery('/runs', { q: run.conversation })}>{run.conversation}</Link>
    ),
    State: thread && <Link href={withQuery('/bus', { ...thread })}>Open in the bus inspector</Link>,
    Trace: <code>{run.traceId}</code>,
  };
  return (
    <dl class="provenance">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
