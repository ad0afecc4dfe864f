import type { Totals } from '../../ledger/queries/shapes.js';
import { count, dollars, plural } from '../format.js';

/** What a total leaves out; empty if nothing. */
export function gapsOf({ unpricedCalls, callsWithoutUsage }: Totals): string {
  const gaps = [
    unpricedCalls > 0 && plural(unpricedCalls, 'unpriced call'),
    callsWithoutUsage > 0 && `${plural(callsWithoutUsage, 'call')} without usage`,
  ];
  return gaps.filter(Boolean).join(', ');
}

export const None = () => <span class="muted">–</span>;

export function Status({ status }: { status: string }) {
  return (
    <span class="badge status" data-status={status}>
      {status}
    </span>
  );
}

/** A sum with unknown parts is a lower bound, and one with no known part is not a number at all. */
function Sum({ totals, text }: { totals: Totals; text: string | undefined }) {
  if (totals.calls === 0 && totals.usd === 0) return <None />;
  return (
    <span class={text === undefined ? 'unknown' : undefined} title={gapsOf(totals) || undefined}>
      {text ?? 'unavailable'}
    </span>
  );
}

/** In a column, `decimals` is the same for every row. */
export function Cost({ totals, decimals }: { totals: Totals; decimals?: number }) {
  const { usd } = totals;
  return <Sum totals={totals} text={usd === undefined ? usd : dollars(usd, decimals, gapsOf(totals) !== '')} />;
}

export function Tokens({ totals }: { totals: Totals }) {
  const { tokens, callsWithoutUsage } = totals;
  return (
    <Sum totals={totals} text={tokens === undefined ? tokens : (callsWithoutUsage > 0 ? '≥ ' : '') + count(tokens)} />
  );
}
