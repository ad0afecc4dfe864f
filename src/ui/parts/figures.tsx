import type { ComponentChildren } from 'preact';
import type { JudgeScore, Totals } from '../../ledger/queries/shapes.js';
import { count, dollars, plural } from '../format.js';

/** What a total leaves out; empty if nothing. */
function gapsOf({ unpricedCalls, callsWithoutUsage }: Totals): string {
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
function Sum({ totals, text, partial }: { totals: Totals; text: string | undefined; partial: boolean }) {
  if (totals.calls === 0 && totals.usd === 0) return <None />;
  return (
    <span class={text === undefined ? 'unknown' : undefined} title={gapsOf(totals) || undefined}>
      {text === undefined ? 'unavailable' : partial ? `≥ ${text}` : text}
    </span>
  );
}

export function Cost({ totals }: { totals: Totals }) {
  const { usd } = totals;
  return <Sum totals={totals} text={usd === undefined ? usd : dollars(usd)} partial={gapsOf(totals) !== ''} />;
}

export function Tokens({ totals }: { totals: Totals }) {
  const { tokens } = totals;
  return (
    <Sum totals={totals} text={tokens === undefined ? tokens : count(tokens)} partial={totals.callsWithoutUsage > 0} />
  );
}

export function Score({ judge, mean, scored, failed }: JudgeScore) {
  const level = mean === undefined ? 'failed' : mean >= 0.7 ? 'high' : mean >= 0.4 ? 'middle' : 'low';
  return (
    <span class="badge score" data-level={level} title={`${judge}: ${plural(scored, 'score')}, ${failed} failed`}>
      <span>{judge}</span> <b>{mean?.toFixed(2) ?? 'failed'}</b>
    </span>
  );
}

export function Tile({ label, note, children }: { label: string; note?: string; children: ComponentChildren }) {
  return (
    <div class="tile">
      <dt>{label}</dt>
      <dd class="figure">{children}</dd>
      {note && <dd class="note">{note}</dd>}
    </div>
  );
}

export const tokenSplit = (totals: Totals) => `${count(totals.inputTokens)} in, ${count(totals.outputTokens)} out`;

export function SpendTiles({ totals, judges }: { totals: Totals; judges?: Totals }) {
  return (
    <>
      <Tile label="Cost" note={gapsOf(totals) || plural(totals.calls, 'model call')}>
        <Cost totals={totals} />
      </Tile>
      <Tile label="Tokens" note={totals.tokens ? tokenSplit(totals) : undefined}>
        <Tokens totals={totals} />
      </Tile>
      {totals.infraUsd > 0 && <Tile label="Infrastructure">{dollars(totals.infraUsd)}</Tile>}
      {judges && judges.calls > 0 && (
        <Tile label="Judge spend" note={gapsOf(judges) || `${plural(judges.calls, 'call')}, counted apart`}>
          <Cost totals={judges} />
        </Tile>
      )}
    </>
  );
}
