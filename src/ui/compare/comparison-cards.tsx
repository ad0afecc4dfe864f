import type { ComponentChildren } from 'preact';
import { Link } from 'wouter-preact';
import type { Comparison } from '../../ledger/queries/compare/shapes.js';
import { fallenRows, figureRows, notesOn, verdictText } from '../../ledger/queries/compare/text.js';
import { runPath, useFilter, viewAddress, withQuery } from '../address.js';
import { matching } from '../filter/filter.js';
import { RunsLink } from '../filter/runs-link.js';
import { useApi } from '../live.js';
import { Notice, Pending } from '../parts/notices.js';

const TONES = { pass: 'info', insufficient: 'warn', worse: 'bad' } as const;

export function ComparisonCards({ label, a, b }: { label: string; a: string; b: string }) {
  const answer = useApi<Comparison>(withQuery('/api/compare', { ...useFilter(), key: label, a, b }));
  const comparison = answer.data;
  if (!comparison) return <Pending answer={answer} />;

  const [[figure, valueA, valueB, ...rest] = [], ...figures] = figureRows(comparison);
  const runsOf = (value?: string) => <RunsLink to={matching(`label.${label}`, value)}>{value}</RunsLink>;
  const [fallenHeader = [], ...fallen] = fallenRows(comparison);
  const fallenLinks = comparison.fell.map(({ case: id, traceId, runId }, index) => [
    <Link key={id} href={viewAddress(runPath({ traceId, spanId: runId }))}>
      {id}
    </Link>,
    ...(fallen[index] ?? []).slice(1),
  ]);
  return (
    <>
      <Notice tone={TONES[comparison.verdict]}>{verdictText(comparison)}</Notice>
      <Card title="Figures" header={[figure, runsOf(valueA), runsOf(valueB), ...rest]} rows={figures}>
        <p class="muted">{notesOn(comparison).join(' ')}</p>
      </Card>
      {fallen.length > 0 && <Card title="Cases that fell most" header={fallenHeader} rows={fallenLinks} />}
    </>
  );
}

interface CardProps {
  title: string;
  header: ComponentChildren[];
  rows: ComponentChildren[][];
  children?: ComponentChildren;
}

function Card({ title, header, rows, children }: CardProps) {
  const classOf = (column: number): string => (column === 0 ? 'name' : 'number');
  return (
    <section class="card breakdown comparison" aria-label={title}>
      <header>
        <h2>{title}</h2>
      </header>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              {header.map((cell, column) => (
                <th key={column} class={classOf(column)}>
                  {cell}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((cells, row) => (
              <tr key={row}>
                {cells.map((cell, column) => (
                  <td key={column} class={classOf(column)}>
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {children}
    </section>
  );
}
