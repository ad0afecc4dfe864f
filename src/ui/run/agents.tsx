import { Link } from 'wouter-preact';
import type { RunDetail } from '../../ledger/queries/shapes.js';
import { spanAddress } from '../address.js';
import { Empty } from '../parts/notices.js';
import { Graph } from './graph.js';

const PRIVACY: Record<string, string> = {
  cleartext: 'The context is recorded whole, so the hash can be checked',
  redacted: 'The recorded context was redacted or shortened after hashing',
  hashed: 'Only the hash is recorded',
};

export function Agents({ run, graph }: RunDetail) {
  if (graph.agents.length === 0) return <Empty title="No span of this run names an agent" />;
  return (
    <>
      <Graph graph={graph} />
      {graph.handoffs.length === 0 ? (
        <p class="muted">This run has no handoffs.</p>
      ) : (
        <div class="card scrolls">
          <table aria-label="Handoffs">
            <thead>
              <tr>
                <th>Handoff</th>
                <th>From</th>
                <th>To</th>
                <th>Hash</th>
                <th>Hash of</th>
                <th>Privacy level</th>
              </tr>
            </thead>
            <tbody>
              {graph.handoffs.map(({ spanId, from, to, hash, basis, privacy }, index) => (
                <tr key={spanId}>
                  <td class="muted">{index + 1}</td>
                  <td>{from}</td>
                  <td>{to}</td>
                  <td>
                    <Link href={spanAddress(run.traceId, spanId)}>
                      <code>{hash}</code>
                    </Link>
                  </td>
                  <td>{basis}</td>
                  <td>
                    <span class="badge" title={PRIVACY[privacy]}>
                      {privacy}
                    </span>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}
