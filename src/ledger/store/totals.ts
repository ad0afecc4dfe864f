import type { Totals } from '../queries/shapes.js';
import { addSpend, dollarsText, knownPicodollars, knownTokens, noSpend, type Spend } from '../queries/spend/row.js';

export function sumOf(parts: Iterable<Spend>): Spend {
  const sum = noSpend();
  for (const part of parts) addSpend(sum, part);
  return sum;
}

/** Spend as JSON, in which a figure that is wholly unknown is absent. */
export function totalsOf(spend: Spend): Totals {
  const { calls, unpricedCalls, callsWithoutUsage, inputTokens, outputTokens } = spend;
  const picodollars = knownPicodollars(spend);
  return {
    calls,
    usd: picodollars === undefined ? undefined : Number(dollarsText(picodollars)),
    infraUsd: Number(dollarsText(spend.infraPicodollars)),
    tokens: knownTokens(spend, 'totalTokens'),
    inputTokens,
    outputTokens,
    unpricedCalls,
    callsWithoutUsage,
  };
}
