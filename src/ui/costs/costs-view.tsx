import type { Costs } from '../../ledger/queries/shapes.js';
import { useFilter, viewAddress, withQuery } from '../address.js';
import { BEHIND, group } from '../filter/behind.js';
import { FilterBar } from '../filter/filter-bar.js';
import { RunsLink } from '../filter/runs-link.js';
import { count, plural } from '../format.js';
import { useApi } from '../live.js';
import { Choice } from '../parts/controls.js';
import { Cost } from '../parts/figures.js';
import { Heading } from '../parts/heading.js';
import { Empty, Notice, Pending } from '../parts/notices.js';
import { SpendTiles, Tile } from '../parts/tiles.js';
import { Breakdown } from './breakdown.js';
import { LabelBreakdown } from './label-breakdown.js';
import { Latency } from './latency.js';
import { MEASURE_CHOICES } from './measures.js';
import { MissingCalls } from './missing-calls.js';
import { ScoreTable } from './score-table.js';
import { Seals } from './seals.js';

const DIMENSIONS = ['day', 'org', 'agent', 'model', 'provider'] as const;

export function CostsView() {
  const answer = useApi<Costs>(withQuery('/api/costs', useFilter()));
  return (
    <>
      <Heading title="Cost and quality" />
      <FilterBar>
        <Choice name="measure" label="Chart" unset="Cost" options={MEASURE_CHOICES} />
      </FilterBar>
      {answer.data ? <Figures {...answer.data} /> : <Pending answer={answer} />}
    </>
  );
}

function Figures(costs: Costs) {
  const { total, by, scores } = costs;
  return (
    <>
      <Tiles {...costs} />
      <MissingCalls />
      <Seals />
      {total.unpricedCalls + total.callsWithoutUsage > 0 && (
        <Notice tone="warn">
          <strong>The cost is a lower bound.</strong> It leaves out calls that have no price or reported no usage. Add
          missing models to the processor's <code>prices</code> option.{' '}
          <RunsLink to={BEHIND.unpriced}>Show those runs</RunsLink>
        </Notice>
      )}
      {by.day.length === 0 ? (
        <Empty title="No model calls match the filter" />
      ) : (
        <div class="breakdowns">
          {DIMENSIONS.map((dimension) => (
            <Breakdown key={dimension} dimension={dimension} groups={by[dimension]} />
          ))}
          <LabelBreakdown />
          <Latency />
        </div>
      )}
      <ScoreTable scores={scores} />
    </>
  );
}

function Tiles({ total, judges, withoutTenant, invalidSpans, scores }: Costs) {
  const sum = (field: 'scored' | 'failed') => scores.reduce((all, row) => all + row[field], 0);
  return (
    <dl class="tiles">
      <SpendTiles totals={total} judges={judges} hrefOf={(figure) => viewAddress('/runs', BEHIND[figure])} />
      <Tile label="Scores" href={viewAddress('/runs', BEHIND.scores)}>
        {count(sum('scored'))}
      </Tile>
      {sum('failed') > 0 && (
        <Tile label="Judge failures" href={viewAddress('/runs', BEHIND.judgeFailures)}>
          {count(sum('failed'))}
        </Tile>
      )}
      {withoutTenant.calls > 0 && (
        <Tile
          label="Without a tenant"
          note={plural(withoutTenant.calls, 'call')}
          href={viewAddress('/runs', { ...BEHIND.cost, ...group('org', undefined) })}
        >
          <Cost totals={withoutTenant} />
        </Tile>
      )}
      {invalidSpans > 0 && (
        <Tile label="Invalid spans" href={viewAddress('/runs', BEHIND.invalid)}>
          {count(invalidSpans)}
        </Tile>
      )}
    </dl>
  );
}
