import type { ComponentChildren } from 'preact';
import { Link } from 'wouter-preact';
import type { Totals } from '../../ledger/queries/shapes.js';
import { count, dollars, plural } from '../format.js';
import { Cost, gapsOf, Tokens } from './figures.js';

interface Props {
  label: string;
  note?: string;
  /** Where to see what is behind the figure. */
  href?: string;
  children: ComponentChildren;
}

export function Tile({ label, note, href, children }: Props) {
  return (
    <div class="tile">
      <dt>{label}</dt>
      <dd class="figure">{href ? <Link href={href}>{children}</Link> : children}</dd>
      {note && <dd class="note">{note}</dd>}
    </div>
  );
}

export const tokenSplit = (totals: Totals) => `${count(totals.inputTokens)} in, ${count(totals.outputTokens)} out`;

interface SpendProps {
  totals: Totals;
  judges?: Totals;
  hrefOf(figure: 'cost' | 'tokens' | 'estimates' | 'infra' | 'judgeSpend'): string;
}

export function SpendTiles({ totals, judges, hrefOf }: SpendProps) {
  return (
    <>
      <Tile label="Cost" note={gapsOf(totals) || plural(totals.calls, 'model call')} href={hrefOf('cost')}>
        <Cost totals={totals} />
      </Tile>
      <Tile label="Tokens" note={totals.tokens ? tokenSplit(totals) : undefined} href={hrefOf('tokens')}>
        <Tokens totals={totals} />
      </Tile>
      {totals.estimateUsd !== undefined && (
        <Tile label="Estimate" note="of unpriced calls; in no total" href={hrefOf('estimates')}>
          ≈ {dollars(totals.estimateUsd)}
        </Tile>
      )}
      {totals.infraUsd > 0 && (
        <Tile label="Infrastructure" href={hrefOf('infra')}>
          {dollars(totals.infraUsd)}
        </Tile>
      )}
      {judges && judges.calls > 0 && (
        <Tile
          label="Judge spend"
          note={gapsOf(judges) || `${plural(judges.calls, 'call')}, counted apart`}
          href={hrefOf('judgeSpend')}
        >
          <Cost totals={judges} />
        </Tile>
      )}
    </>
  );
}
