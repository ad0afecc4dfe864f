import { Link } from 'wouter-preact';
import type { Conversation } from '../../ledger/queries/shapes.js';
import { runPath, useQuery, viewAddress, withQuery } from '../address.js';
import { ScoreTable } from '../costs/score-table.js';
import { BEHIND } from '../filter/behind.js';
import type { Query } from '../filter/filter.js';
import { Scope } from '../filter/runs-link.js';
import { count, decimalsFor, moment, plural } from '../format.js';
import { useApi } from '../live.js';
import { Pager } from '../parts/controls.js';
import { Cost, Status } from '../parts/figures.js';
import { Heading, Provenance } from '../parts/heading.js';
import { ContentOff, Pending } from '../parts/notices.js';
import { SpendTiles, Tile } from '../parts/tiles.js';
import { Turns } from './turns.js';

/** A conversation is shown whole, whatever else the filter says. */
export function ConversationView() {
  const query = useQuery();
  const scope = { org: query.org, 'no.org': query['no.org'], conversation: query.conversation };
  const answer = useApi<Conversation>(withQuery('/api/conversation', { ...scope, page: query.page }));
  const list = answer.data;
  if (!list) return <Pending answer={answer} />;
  const runsBehind = (figure: Query) => withQuery('/runs', { ...scope, ...figure });
  const decimals = decimalsFor(list.items.map(({ run }) => run.spend.usd));
  return (
    <Scope.Provider value={scope}>
      <Heading title={`Conversation ${scope.conversation}`} detail={scope.org} crumb />
      <Provenance facts={[['Tenant', scope.org ?? 'no tenant']]} />
      {!list.hasContent && <ContentOff missing="Prompts, answers and tool data" />}
      <dl class="tiles">
        <Tile label="Runs" href={runsBehind({})}>
          {count(list.total)}
        </Tile>
        <SpendTiles totals={list.spend} judges={list.judges} hrefOf={(figure) => runsBehind(BEHIND[figure])} />
      </dl>
      {list.scores.length > 0 && <ScoreTable scores={list.scores} />}
      {list.items.map((item) => (
        <RunPart key={runPath(item.run)} {...item} decimals={decimals} />
      ))}
      <Pager list={list} />
    </Scope.Provider>
  );
}

function RunPart({ run, turns, moreTurns, decimals }: Conversation['items'][number] & { decimals: number }) {
  return (
    <section class="run-part" aria-label={`Run of ${run.name}`}>
      <header>
        <h2>
          <Link href={viewAddress(runPath(run))}>{run.name}</Link>
        </h2>
        <Status status={run.status} />
        <span class="muted">{moment(run.start)}</span>
        <span class="number">
          <Cost totals={run.spend} decimals={decimals} />
        </span>
      </header>
      <Turns traceId={run.traceId} turns={turns} />
      {moreTurns > 0 && (
        <Link href={viewAddress(`${runPath(run)}/conversation`)}>This run has {plural(moreTurns, 'more turn')}</Link>
      )}
    </section>
  );
}
