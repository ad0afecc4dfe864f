import type { Spend } from '../store/spend.js';
import type { Totals } from './shapes.js';

/** Whether a count of tokens is known. One that no call reported must not pass for 0. */
export function knowsTokens(spend: Spend, what: 'total' | 'parts'): boolean {
  const { calls, callsWithoutUsage, inputTokens, outputTokens, totalTokens } = spend;
  const onlyTotal = totalTokens > 0 && inputTokens + outputTokens === 0;
  return !(calls > 0 && calls === callsWithoutUsage) && !(onlyTotal && what === 'parts');
}

/** Undefined if there were calls and none has a price. */
export function knownPicodollars({ picodollars, calls, unpricedCalls, callsWithoutUsage }: Spend): bigint | undefined {
  const unknown = unpricedCalls + callsWithoutUsage;
  return picodollars === 0n && unknown > 0 && unknown >= calls ? undefined : picodollars;
}

/** Exact dollars as a decimal without trailing zeros, such as `0.00035`. */
export function dollarsText(picodollars: bigint): string {
  if (picodollars === 0n) return '0';
  const digits = String(picodollars).padStart(13, '0');
  return `${digits.slice(0, -12)}.${digits.slice(-12)}`.replace(/\.?0*$/, '');
}

/** Spend as JSON, in which a figure that is wholly unknown is absent. */
export function totalsOf(spend: Spend): Totals {
  const { calls, unpricedCalls, callsWithoutUsage, inputTokens, outputTokens } = spend;
  const picodollars = knownPicodollars(spend);
  return {
    calls,
    usd: picodollars === undefined ? undefined : Number(dollarsText(picodollars)),
    estimateUsd: Number(dollarsText(spend.estimatePicodollars)) || undefined,
    infraUsd: Number(dollarsText(spend.infraPicodollars)),
    tokens: knowsTokens(spend, 'total') ? spend.totalTokens : undefined,
    inputTokens,
    outputTokens,
    unpricedCalls,
    callsWithoutUsage,
    invalidSpans: spend.invalidSpans,
  };
}
