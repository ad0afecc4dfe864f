import type { Totals } from '../api/shapes.js';
import { addSpend, dollarsText, noSpend, type Spend } from '../spend.js';

export function sumOf(parts: Iterable<Spend>): Spend {
  const sum = noSpend();
  for (const part of parts) addSpend(sum, part);
  return sum;
}

/** Spend as JSON, in which a figure that is wholly unknown is absent. */
export function totalsOf(spend: Spend): Totals {
  const { calls, picodollars, unpricedCalls, callsWithoutUsage, inputTokens, outputTokens } = spend;
  const unknown = unpricedCalls + callsWithoutUsage;
  return {
    calls,
    usd: picodollars === 0n && unknown > 0 && unknown >= calls ? undefined : Number(dollarsText(picodollars)),
    infraUsd: Number(dollarsText(spend.infraPicodollars)),
    tokens: calls > 0 && calls === callsWithoutUsage ? undefined : spend.totalTokens,
    inputTokens,
    outputTokens,
    unpricedCalls,
    callsWithoutUsage,
  };
}
