import type { ComponentChildren } from 'preact';
import type { SpendGroup } from '../../ledger/queries/shapes.js';
import { useFilter, withQuery } from '../address.js';
import { BEHIND, group } from '../filter/behind.js';
import { titleOf } from '../filter/filter.js';
import { RunsLink } from '../filter/runs-link.js';
import { count, decimalsFor, dollars } from '../format.js';
import { Cost, Tokens } from '../parts/figures.js';
import { DayChart } from './day-chart.js';
import { useMeasure } from './measures.js';

const MAX_ROWS = 200;

interface Props {
  dimension: string;
  groups: SpendGroup[];
  /** How many groups there are, if these are only some. */
  total?: number;
  children?: ComponentChildren;
}

export function Breakdown({ dimension, groups, total = groups.length, children }: Props) {
  const measure = useMeasure();
  const isDay = dimension === 'day';
  const noun = titleOf(dimension).replace(/^./, (first) => first.toLowerCase());
  const size = ({ totals }: SpendGroup) => measure.of(totals) ?? -1;
  const rows = (isDay ? groups.toReversed() : groups.toSorted((a, b) => size(b) - size(a))).slice(0, MAX_ROWS);
  const most = Math.max(...rows.map(size), Number.MIN_VALUE);
  const decimals = decimalsFor(rows.flatMap(({ totals }) => [totals.usd, totals.estimateUsd]));
  return (
    <section class="card breakdown" aria-label={`By ${noun}`}>
      <header>
        <h2>
          {measure.title} by {noun}{' '}
          <span class="muted">
            {isDay && 'in UTC '}
            {total > rows.length && `${count(rows.length)} of ${count(total)}`}
          </span>
        </h2>
        {children}
        <a href={withQuery('/api/costs.csv', { ...useFilter(), by: dimension })} download={`costs-by-${noun}.csv`}>
          CSV
        </a>
      </header>
      {isDay && <DayChart groups={groups} />}
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              <th>{noun}</th>
              <th class="number">Calls</th>
              <th class="number">Tokens</th>
              <th class="number">Cost</th>
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => {
              const { name, totals } = row;
              const own = group(dimension, name);
              return (
                <tr key={name ?? ''}>
                  <td class="name">
                    <RunsLink to={{ ...measure.behind, ...own }}>
                      {name ?? <span class="unknown">no {noun}</span>}
                      {!isDay && <span class="share" style={{ width: `${(100 * Math.max(0, size(row))) / most}%` }} />}
                    </RunsLink>
                  </td>
                  <td class="number">
                    <RunsLink to={{ ...BEHIND.cost, ...own }}>{count(totals.calls)}</RunsLink>
                  </td>
                  <td class="number">
                    <RunsLink to={{ ...BEHIND.tokens, ...own }}>
                      <Tokens totals={totals} />
                    </RunsLink>
                  </td>
                  <td class="number">
                    <RunsLink to={{ ...BEHIND.cost, ...own }}>
                      <Cost totals={totals} decimals={decimals} />
                    </RunsLink>
                    {totals.estimateUsd !== undefined && (
                      <RunsLink to={{ ...BEHIND.estimates, ...own }} title="An estimate of the unpriced calls">
                        <small>≈ {dollars(totals.estimateUsd, decimals)}</small>
                      </RunsLink>
                    )}
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </section>
  );
}
