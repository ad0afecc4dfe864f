export const DIMENSIONS = ['org', 'agent', 'model', 'day'] as const;
export type Dimension = (typeof DIMENSIONS)[number];

/** Dollars cover the priced calls only: `unpricedCalls` and `callsWithoutUsage` say what they leave out. */
export interface Spend {
  calls: number;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  totalTokens: number;
  unpricedCalls: number;
  callsWithoutUsage: number;
  invalidSpans: number;
  picodollars: bigint;
  /** The `infra_cost_usd` of cost records that the application emitted. */
  infraPicodollars: bigint;
}

/** A dimension is undefined where the span has none, such as spend without a tenant, or where it was not asked for. */
export interface SpendRow extends Spend, Partial<Record<Dimension, string>> {
  /** A judge's spend never shares a row with an agent's. */
  judge: boolean;
}

export function noSpend(): Spend {
  return {
    calls: 0,
    inputTokens: 0,
    outputTokens: 0,
    cachedTokens: 0,
    totalTokens: 0,
    unpricedCalls: 0,
    callsWithoutUsage: 0,
    invalidSpans: 0,
    picodollars: 0n,
    infraPicodollars: 0n,
  };
}

export function addSpend(total: Spend, part: Spend, sign: 1 | -1 = 1): void {
  total.calls += sign * part.calls;
  total.inputTokens += sign * part.inputTokens;
  total.outputTokens += sign * part.outputTokens;
  total.cachedTokens += sign * part.cachedTokens;
  total.totalTokens += sign * part.totalTokens;
  total.unpricedCalls += sign * part.unpricedCalls;
  total.callsWithoutUsage += sign * part.callsWithoutUsage;
  total.invalidSpans += sign * part.invalidSpans;
  total.picodollars += sign > 0 ? part.picodollars : -part.picodollars;
  total.infraPicodollars += sign > 0 ? part.infraPicodollars : -part.infraPicodollars;
}

export type TokenField = 'inputTokens' | 'outputTokens' | 'cachedTokens' | 'totalTokens';

/** Undefined if no call reported it: an unknown figure must not pass for 0. */
export function knownTokens(spend: Spend, field: TokenField): number | undefined {
  const { calls, callsWithoutUsage, inputTokens, outputTokens, totalTokens } = spend;
  const onlyTotal = totalTokens > 0 && inputTokens + outputTokens === 0;
  return (calls > 0 && calls === callsWithoutUsage) || (onlyTotal && field !== 'totalTokens')
    ? undefined
    : spend[field];
}

/** Undefined if there were calls and none has a price. */
export function knownPicodollars({ picodollars, calls, unpricedCalls, callsWithoutUsage }: Spend): bigint | undefined {
  const unknown = unpricedCalls + callsWithoutUsage;
  return picodollars === 0n && unknown > 0 && unknown >= calls ? undefined : picodollars;
}

/** Exact dollars as a decimal without trailing zeros, such as `0.00035`. */
export function dollarsText(picodollars: bigint): string {
  const digits = String(picodollars).padStart(13, '0');
  return `${digits.slice(0, -12)}.${digits.slice(-12)}`.replace(/\.?0*$/, '');
}
