import type { ComponentChildren } from 'preact';
import { Link } from 'wouter-preact';
import type { RunDetail, RunSummary } from '../../ledger/queries/shapes.js';
import { conversationAddress, viewAddress, withQuery } from '../address.js';
import { matching } from '../filter/filter.js';
import { count, moment, plural, runDuration } from '../format.js';
import { Status } from '../parts/figures.js';
import { Heading, Provenance } from '../parts/heading.js';
import { RunScores } from '../parts/scores.js';
import { SpendTiles, Tile } from '../parts/tiles.js';

export function RunHeading({ run, thread }: RunDetail) {
  const runsWith = (field: string, value: string | undefined, text = value) =>
    text && <Link href={withQuery('/runs', { ...matching('org', run.org), ...matching(field, value) })}>{text}</Link>;
  const inBus = thread && { tenant: thread.org, scope: thread.scope, thread: thread.thread, entry: thread.entry };
  const facts: [string, ComponentChildren][] = [
    ['Tenant', runsWith('org', run.org, run.org ?? 'no tenant')],
    ['Framework', run.framework],
    ['Started', moment(run.start)],
    ['Error', runsWith('errorType', run.errorType)],
    ['Conversation', run.conversation && <Link href={conversationAddress(run)}>{run.conversation}</Link>],
    ['State', inBus && <Link href={viewAddress('/bus', inBus)}>Open in the bus inspector</Link>],
    ...Object.entries(run.labels).map(([key, value]): [string, ComponentChildren] => [
      key,
      runsWith(`label.${key}`, value),
    ]),
    ['Trace', <code key="trace">{run.traceId}</code>],
  ];
  return (
    <>
      <Heading title={run.name} detail={moment(run.start)} crumb>
        <Status status={run.status} />
      </Heading>
      <Provenance facts={facts} />
    </>
  );
}

/** Within a run, a figure leads to the events behind it. */
export function RunTiles({ run, eventsOf }: { run: RunSummary; eventsOf(type: string): string }) {
  return (
    <dl class="tiles">
      <Tile label="Duration" note={plural(run.spans, 'span')}>
        {runDuration(run)}
      </Tile>
      <SpendTiles totals={run.spend} judges={run.judgeSpend} hrefOf={() => eventsOf('cost.record')} />
      <Tile label="Violations" href={run.violations > 0 ? eventsOf('policy.violation') : undefined}>
        {count(run.violations)}
      </Tile>
      <Tile label="Lowest scores" href={run.scores.length > 0 ? eventsOf('evaluation.result') : undefined}>
        <RunScores scores={run.scores} />
      </Tile>
    </dl>
  );
}
