import type { SpendGroup } from '../../ledger/queries/shapes.js';
import { group } from '../filter/behind.js';
import { RunsLink } from '../filter/runs-link.js';
import { useMeasure } from './measures.js';

const MAX_DAYS = 92;
const MIN_DAYS = 7;
const DAY_MILLIS = 86_400_000;

/** The latest days. Those without calls get their place too. */
function daysOf(groups: SpendGroup[]): string[] {
  const [first, last] = [Date.parse(groups[0]?.name ?? ''), Date.parse(groups.at(-1)?.name ?? '')];
  const length = Math.min(MAX_DAYS, Math.max(MIN_DAYS, (last - first) / DAY_MILLIS + 1));
  return Array.from({ length }, (_, day) =>
    new Date(last - (length - 1 - day) * DAY_MILLIS).toISOString().slice(0, 10),
  );
}

export function DayChart({ groups }: { groups: SpendGroup[] }) {
  const measure = useMeasure();
  const values = new Map(groups.map(({ name, totals }) => [name, measure.of(totals)]));
  const days = daysOf(groups);
  const most = Math.max(...days.map((day) => values.get(day) ?? 0));
  return (
    <figure class="chart" aria-label={`${measure.title} by day`}>
      <span>{most > 0 && measure.format(most)}</span>
      <div class="columns-chart">
        {days.map((day) => {
          if (!values.has(day)) return <span key={day} />;
          const value = values.get(day);
          const text = `${day}: ${value === undefined ? 'unavailable' : measure.format(value)}`;
          return (
            <RunsLink key={day} to={{ ...measure.behind, ...group('day', day) }} title={text} aria-label={text}>
              <span style={{ height: `${(100 * (value ?? 0)) / (most || 1)}%` }} />
            </RunsLink>
          );
        })}
      </div>
      <figcaption>
        <span>{days[0]}</span>
        <span>{days.at(-1)}</span>
      </figcaption>
    </figure>
  );
}
