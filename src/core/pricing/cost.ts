import { Spanledger } from '../events/attributes.js';
import type { SpanAttributes } from '../events/span-record.js';
import { type Billing, readBilling, type SideCall } from '../genai/billing.js';
import { addUsage, type Usage } from '../genai/usage.js';
import { isObject, parseOrKeep } from '../json/json.js';
import { type AppliedRates, dollarsFor, roundMoney } from './rates.js';

export const COST_BASES = ['custom', 'reported', 'list'] as const;

export const UNPRICED_REASONS = [
  'unknown_seller',
  'unknown_model',
  'unknown_tier',
  'missing_rate',
  'price_varies',
  'partial_usage',
  'summed_usage',
  'contradictory_usage',
  'maybe_not_billed',
] as const;

export type CostBasis = (typeof COST_BASES)[number];
export type UnpricedReason = (typeof UNPRICED_REASONS)[number];

/** Either `usd` and `basis`, or `unpricedReason` and perhaps an estimate. */
export interface Cost {
  usd?: number;
  basis?: CostBasis;
  /** Where the rates came from: the table's version, or `custom`. */
  table?: string;
  /** One for each of `turnsOf`. */
  rates?: AppliedRates[];
  unpricedReason?: UnpricedReason;
  estimateUsd?: number;
}

/** Every attribute that `writeCost` sets, with the cost's field for it. */
const FIELDS = [
  [Spanledger.costUsd, 'usd'],
  [Spanledger.costBasis, 'basis'],
  [Spanledger.priceTable, 'table'],
  [Spanledger.priceRates, 'rates'],
  [Spanledger.unpricedReason, 'unpricedReason'],
  [Spanledger.estimateUsd, 'estimateUsd'],
] as const;

export const COST_KEYS: readonly string[] = FIELDS.map(([key]) => key);

/** Replaces whatever cost the attributes had. */
export function writeCost(attributes: SpanAttributes, cost: Cost): void {
  for (const [key, field] of FIELDS) {
    const value = cost[field];
    if (value !== undefined) attributes[key] = typeof value === 'object' ? JSON.stringify(value) : value;
    else if (attributes[key] !== undefined) delete attributes[key];
  }
}

/** The parts of a call that are priced apart: what its side calls leave, then each of them. */
export function turnsOf({ usage, sideCalls = [] }: Billing & { usage: Usage }): Omit<SideCall, 'kind'>[] {
  return [{ usage: sideCalls.reduce((left, side) => addUsage(left, side.usage, -1), usage) }, ...sideCalls];
}

/**
 * Works a span's cost out again from its own counts and rates, or its stated charge, with no price table. Undefined if it
 * records neither, as spans of the first release do not. NaN if they do not fit each other.
 */
export function recomputeCost(attributes: SpanAttributes): number | undefined {
  const billing = readBilling(attributes);
  if (attributes[Spanledger.costBasis] === 'reported') return roundMoney(billing.chargeUsd ?? NaN);
  const stored = attributes[Spanledger.priceRates];
  if (stored === undefined) return undefined;
  const rates = parseOrKeep(String(stored));
  const turns = turnsOf(billing);
  if (!Array.isArray(rates) || rates.length !== turns.length || !rates.every(isObject)) return NaN;
  return dollarsForTurns(turns, rates as AppliedRates[]) ?? NaN;
}

export function dollarsForTurns(
  turns: readonly { usage: Usage }[],
  rates: readonly AppliedRates[],
): number | undefined {
  const dollars = turns.reduce((sum, { usage }, at) => sum + (dollarsFor(usage, rates[at] ?? {}) ?? NaN), 0);
  return Number.isFinite(dollars) ? roundMoney(dollars) : undefined;
}
