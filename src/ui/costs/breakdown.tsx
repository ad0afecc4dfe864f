import { Link } from 'wouter-preact';
import type { Costs, Dimension, Totals } from '../../ledger/queries/shapes.js';
import { useQuery, withQuery } from '../address.js';
import { count, dollars, roundDollars } from '../format.js';
import { Cost, Tokens } from '../parts/figures.js';
import { BarChart } from './bar-chart.js';

const MAX_BARS = 10;
const MAX_ROWS = 500;
const MAX_FILLED_DAYS = 366;
const MIN_DAYS = 7;
const DAY_MILLIS = 86_400_000;
const NOUNS = { org: 'tenant', agent: 'agent', model: 'model', day: 'day' };

const COST = { title: 'Cost', of: (totals: Totals) => totals.usd, format: dollars, tick: roundDollars };
const MEASURES = new Map([
  ['tokens', { title: 'Tokens', of: (totals: Totals) => totals.tokens, format: count, tick: count }],
  ['calls', { title: 'Calls', of: (totals: Totals): number | undefined => totals.calls, format: count, tick: count }],
]);

type Bar = { name: string; value: number | undefined };

/** Days without calls get their place on the axis too. */
function everyDay(bars: Bar[], { from }: Record<string, string | undefined>): Bar[] {
  const last = Date.parse(bars.at(-1)?.name ?? '');
  const first = Math.min(Date.parse(bars[0]?.name ?? ''), from ? Infinity : last - (MIN_DAYS - 1) * DAY_MILLIS);
  const length = (last - first) / DAY_MILLIS + 1;
  if (length > MAX_FILLED_DAYS) return bars;
  const known = new Map(bars.map((bar) => [bar.name, bar]));
  return Array.from({ length }, (_, day) => {
    const name = new Date(first + day * DAY_MILLIS).toISOString().slice(0, 10);
    return known.get(name) ?? { name, value: 0 };
  });
}

export function Breakdown({ dimension, groups }: { dimension: Dimension; groups: Costs['by'][Dimension] }) {
  const query = useQuery();
  const measure = MEASURES.get(query.measure ?? '') ?? COST;
  const noun = NOUNS[dimension];
  const title = `${measure.title} by ${noun}`;
  const isDay = dimension === 'day';
  const rows = groups.map((group) => ({ ...group, value: measure.of(group.totals) }));
  if (!isDay) rows.sort((a, b) => (b.value ?? -1) - (a.value ?? -1));
  const bars = rows.map(({ name = `(no ${noun})`, value }) => ({ name, value }));
  const runsOf = (name: string) =>
    withQuery('/runs', { org: query.org, [dimension === 'model' ? 'q' : dimension]: name });
  return (
    <section class="card breakdown" aria-label={`By ${noun}`}>
      <h2>
        {title}{' '}
        <span class="muted">
          {isDay ? 'in UTC' : bars.length > MAX_BARS && `the top ${MAX_BARS} of ${count(bars.length)}`}
        </span>
      </h2>
      <BarChart
        label={title}
        bars={isDay ? everyDay(bars, query) : bars.slice(0, MAX_BARS)}
        format={measure.format}
        tick={measure.tick}
        upright={isDay}
      />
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
            {(isDay ? rows.toReversed() : rows).slice(0, MAX_ROWS).map(({ name, totals }) => (
              <tr key={name ?? ''}>
                <td class="name" title={name}>
                  {name === undefined ? (
                    <span class="unknown">no {noun}</span>
                  ) : isDay ? (
                    name
                  ) : (
                    <Link href={runsOf(name)}>{name}</Link>
                  )}
                </td>
                <td class="number">{count(totals.calls)}</td>
                <td class="number">
                  <Tokens totals={totals} />
                </td>
                <td class="number">
                  <Cost totals={totals} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {rows.length > MAX_ROWS && (
          <p class="muted">
            <code>spanledger report --by {dimension}</code> lists all {count(rows.length)}.
          </p>
        )}
      </div>
    </section>
  );
}
