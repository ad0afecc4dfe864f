import type { Outline } from './outline.js';

/** Dollars cover the priced calls only: `unpricedCalls` and `callsWithoutUsage` say what they leave out. */
export interface Spend {
  calls: number;
  inputTokens: number;
  outputTokens: number;
  totalTokens: number;
  unpricedCalls: number;
  callsWithoutUsage: number;
  invalidSpans: number;
  picodollars: bigint;
  /** Of the unpriced calls that have an estimate. It is in no total. */
  estimatePicodollars: bigint;
  /** The `infra_cost_usd` of cost records that the application emitted. */
  infraPicodollars: bigint;
}

/** A judge's spend never shares a row or a total with an agent's. */
export const isJudge = ({ purpose }: Outline): boolean => purpose === 'evaluation';

/** What one span adds to a bill. */
export function spendOf({ charge, invalid }: Pick<Outline, 'charge' | 'invalid'>): Spend {
  const withoutUsage = charge?.isCall === true && !charge.usage;
  return {
    calls: charge?.isCall ? 1 : 0,
    inputTokens: charge?.usage?.inputTokens ?? 0,
    outputTokens: charge?.usage?.outputTokens ?? 0,
    totalTokens: charge?.totalTokens ?? 0,
    unpricedCalls: charge && charge.usd === undefined && !withoutUsage ? 1 : 0,
    callsWithoutUsage: withoutUsage ? 1 : 0,
    invalidSpans: invalid ? 1 : 0,
    picodollars: picodollarsOf(charge?.usd),
    estimatePicodollars: picodollarsOf(charge?.estimateUsd),
    infraPicodollars: picodollarsOf(charge?.infraUsd),
  };
}

export const noSpend = (): Spend => spendOf({});

export function addSpend(total: Spend, part: Spend): Spend {
  total.calls += part.calls;
  total.inputTokens += part.inputTokens;
  total.outputTokens += part.outputTokens;
  total.totalTokens += part.totalTokens;
  total.unpricedCalls += part.unpricedCalls;
  total.callsWithoutUsage += part.callsWithoutUsage;
  total.invalidSpans += part.invalidSpans;
  total.picodollars += part.picodollars;
  total.estimatePicodollars += part.estimatePicodollars;
  total.infraPicodollars += part.infraPicodollars;
  return total;
}

export const sumOf = (parts: readonly Spend[]): Spend => parts.reduce(addSpend, noSpend());

export function picodollarsOf(dollars: number | undefined): bigint {
  if (!dollars) return 0n;
  if (dollars < 1000) return BigInt(Math.round(dollars * 1e12));
  // Multiplying a larger double would invent digits; its shortest decimal is what was meant.
  const [whole = '', fraction = ''] = String(dollars).split('.');
  return BigInt(whole + fraction.padEnd(12, '0').slice(0, 12));
}
