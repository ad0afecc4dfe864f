import { GenAi, Spanledger } from '../events/attributes.js';
import type { SpanAttributes } from '../events/span-record.js';
import { isObject, parseOrKeep } from '../json/json.js';
import { COUNTS, type Count, countsIn, MAIN_COUNTS, type Usage } from './usage.js';

/**
 * Why the counts may not be what was billed.
 * - `partial`: counts are known to be missing, as when a stream broke or a framework hides them.
 * - `summed`: they add up several calls. That matters only where the price depends on the size or number of calls.
 * - `no_cache_counts`: their source never tells of cached tokens. That matters only for a prompt that can be cached.
 * - `no_cache_writes`: the same for cache writes, which matters only where they have a rate of their own.
 * - `refused`: the model declined before any output, which the seller may not charge for.
 */
export type UsageGap = 'partial' | 'summed' | 'no_cache_counts' | 'no_cache_writes' | 'refused';

/** A turn that the seller ran within a call and prices by itself, such as a compaction or another model's advice. */
export interface SideCall {
  kind: string;
  /** Default: the call's own. */
  model?: string;
  usage: Usage;
}

/** All that a reply says about its price. */
export interface Billing {
  /** Includes the side calls. Leave it out if the provider reported none. */
  usage?: Usage;
  sideCalls?: readonly SideCall[];
  usageGap?: UsageGap;
  /** The tier that served the call, as the seller spells it. */
  serviceTier?: string;
  /** Where the call was pinned to run, if the reply says so. */
  region?: string;
  /** What the seller says that it charged. */
  chargeUsd?: number;
}

const snakeCase = (name: string): string => name.replace(/[A-Z]|\d+/g, (start) => `_${start.toLowerCase()}`);

/** Each count's name in events, such as `cache_write_1h_tokens`. */
export const COUNT_NAMES = Object.fromEntries(COUNTS.map((count) => [count, snakeCase(count)])) as Record<
  Count,
  string
>;

/** Each count's attribute: the GenAI conventions' for the first five, else `spanledger.usage.` and its name. */
export const COUNT_KEYS = Object.fromEntries(
  COUNTS.map((count) => [count, (GenAi as Record<string, string>)[count] ?? `spanledger.usage.${COUNT_NAMES[count]}`]),
) as Record<Count, string>;

const COUNT_BY_KEY: ReadonlyMap<string, Count> = new Map(COUNTS.map((count) => [COUNT_KEYS[count], count]));

/** Every attribute that `writeBilling` can set. None holds content. */
export const BILLING_KEYS: readonly string[] = [
  ...COUNT_BY_KEY.keys(),
  Spanledger.sideCalls,
  Spanledger.usageGap,
  Spanledger.serviceTier,
  Spanledger.region,
  Spanledger.chargeUsd,
];

/** Calls `set` for each thing that is known. */
export function writeBilling(billing: Billing, set: (key: string, value: string | number) => void): void {
  const { usage, sideCalls, usageGap, serviceTier, region, chargeUsd } = billing;
  if (usage) for (const count of countsIn(usage)) set(COUNT_KEYS[count], usage[count] as number);
  if (sideCalls?.length) set(Spanledger.sideCalls, JSON.stringify(sideCalls.map(sideCallJson)));
  if (usageGap) set(Spanledger.usageGap, usageGap);
  if (serviceTier) set(Spanledger.serviceTier, serviceTier);
  if (region) set(Spanledger.region, region);
  if (chargeUsd !== undefined) set(Spanledger.chargeUsd, chargeUsd);
}

/** The reverse of `writeBilling`. Counts come as they were stored: `contradictsItself` checks them. */
export function readBilling(attributes: SpanAttributes): Billing & { usage: Usage } {
  const chargeUsd = attributes[Spanledger.chargeUsd];
  return {
    usage: readUsage(attributes),
    sideCalls: readSideCalls(attributes[Spanledger.sideCalls]),
    usageGap: attributes[Spanledger.usageGap] as UsageGap | undefined,
    serviceTier: attributes[Spanledger.serviceTier]?.toString(),
    region: attributes[Spanledger.region]?.toString(),
    chargeUsd: Number.isFinite(chargeUsd) && (chargeUsd as number) >= 0 ? (chargeUsd as number) : undefined,
  };
}

export function readUsage(attributes: SpanAttributes): Usage {
  const usage: Usage = {};
  for (const key in attributes) {
    const count = COUNT_BY_KEY.get(key);
    if (count && attributes[key] !== undefined) usage[count] = attributes[key] as number;
  }
  return usage;
}

/** Whether the span tells enough for a cost record. */
export function hasUsage(attributes: SpanAttributes): boolean {
  return (
    MAIN_COUNTS.some((count) => attributes[COUNT_KEYS[count]] !== undefined) ||
    attributes[Spanledger.chargeUsd] !== undefined
  );
}

function sideCallJson({ kind, model, usage }: SideCall): object {
  return { kind, model, ...Object.fromEntries(countsIn(usage).map((count) => [COUNT_NAMES[count], usage[count]])) };
}

function readSideCalls(stored: unknown): SideCall[] | undefined {
  if (stored === undefined) return undefined;
  const calls = typeof stored === 'string' ? parseOrKeep(stored) : stored;
  // Side calls that cannot be read must not pass for none.
  if (!Array.isArray(calls) || !calls.every(isObject)) return [{ kind: 'unreadable', usage: { inputTokens: NaN } }];
  return (calls as Record<string, unknown>[]).map((call) => ({
    kind: String(call.kind),
    model: call.model?.toString(),
    usage: Object.fromEntries(COUNTS.map((count) => [count, call[COUNT_NAMES[count]]])),
  }));
}
