import type { Latencies } from '../../ledger/queries/shapes.js';
import { useFilter, withQuery } from '../address.js';
import { BEHIND, group } from '../filter/behind.js';
import { RunsLink } from '../filter/runs-link.js';
import { count } from '../format.js';
import { useApi } from '../live.js';
import { Pending } from '../parts/notices.js';

const PERCENTILES = ['Median', 'p95', 'p99'];

export function Latency() {
  const answer = useApi<Latencies>(withQuery('/api/costs/latency', useFilter()));
  if (!answer.data) return <Pending answer={answer} />;
  if (answer.data.models.length === 0) return null;
  return (
    <section class="card breakdown" aria-label="Latency">
      <header>
        <h2>
          Latency by model <span class="muted">in milliseconds</span>
        </h2>
      </header>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              <th>Model</th>
              {PERCENTILES.map((title) => (
                <th key={title} class="number">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {answer.data.models.map(({ name, percentiles }) => {
              const slowest = { ...BEHIND.latency, ...group('model', name) };
              return (
                <tr key={name ?? ''}>
                  <td class="name">
                    <RunsLink to={slowest}>{name ?? <span class="unknown">no model</span>}</RunsLink>
                  </td>
                  {percentiles.map((millis, index) => (
                    <td key={PERCENTILES[index]} class="number">
                      <RunsLink to={slowest}>{count(Math.round(millis))}</RunsLink>
                    </td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </section>
  );
}
