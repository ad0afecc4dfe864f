import { GenAi, Ledger } from '../events/attributes.js';
import { type AnyEvent, decodeSpan, eventTypesOf, MISSING_TENANT } from '../events/decode.js';
import type { AgentEvent } from '../events/event.js';
import { hasUsage, modelNameOf } from '../events/readers.js';
import { kindOf, type SpanRecord } from '../events/span-record.js';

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

/** Dollars for a model span in place of its recorded price, or undefined to keep that. */
export type Reprice = (span: SpanRecord) => number | undefined;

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

/** Exact dollars as a decimal without trailing zeros, such as `0.00035`. */
export function dollarsText(picodollars: bigint): string {
  const digits = String(picodollars).padStart(13, '0');
  return `${digits.slice(0, -12)}.${digits.slice(-12)}`.replace(/\.?0*$/, '');
}

/** The one place that totals spend. Give it each span once. */
export class SpendLedger {
  readonly #rows = new Map<string, SpendRow>();
  /** Emitted halves of calls, waiting for their other half. */
  readonly #halves = new Map<string, Charge[]>();
  readonly #reprice: Reprice | undefined;

  constructor(reprice?: Reprice) {
    this.#reprice = reprice;
  }

  /** Returns what the span added, for callers that also keep a total for each run; undefined if it added nothing. */
  add(span: SpanRecord): SpendRow | undefined {
    const charge = chargeOf(span, this.#reprice);
    if (!charge) return undefined;
    const earlier = charge.half && this.#otherHalf(span, charge);
    const row = earlier ? joinHalves(earlier, charge) : charge.row;
    addTo(this.#rows, row, DIMENSIONS);
    if (!earlier) return row;
    addTo(this.#rows, earlier.row, DIMENSIONS, -1);
    addSpend(row, earlier.row, -1);
    return row;
  }

  /** Totals in the order of their keys. `keep` sees rows that have all four dimensions. */
  rows(by: readonly Dimension[], keep: (row: SpendRow) => boolean = () => true): SpendRow[] {
    const groups = new Map<string, SpendRow>();
    for (const row of this.#rows.values()) if (!isEmpty(row) && keep(row)) addTo(groups, row, by);
    return [...groups.values()].sort(
      (a, b) => by.map((key) => compare(a[key], b[key])).find(Boolean) ?? Number(a.judge) - Number(b.judge),
    );
  }

  /** A `model.invoke` and a `cost.record` emitted under one parent with the same token count are one call. */
  #otherHalf(span: SpanRecord, charge: Charge): Charge | undefined {
    const key = JSON.stringify([charge.row.org, span.parentSpanId, charge.row.totalTokens]);
    const waiting = this.#halves.get(key) ?? [];
    const other = waiting[0] && waiting[0].half !== charge.half ? waiting.pop() : undefined;
    if (!other) waiting.push(charge);
    if (waiting.length > 0) this.#halves.set(key, waiting);
    else this.#halves.delete(key);
    return other;
  }
}

function addTo(rows: Map<string, SpendRow>, part: SpendRow, by: readonly Dimension[], sign: 1 | -1 = 1): void {
  let key = part.judge ? 'j' : '';
  for (const dimension of by) key += `${part[dimension]?.length}:${part[dimension]}`;
  let row = rows.get(key);
  if (!row) {
    row = { ...noSpend(), judge: part.judge };
    for (const dimension of by) row[dimension] = part[dimension];
    rows.set(key, row);
  }
  addSpend(row, part, sign);
}

/** What is left of a half that has moved to its call's row. */
const isEmpty = (row: Spend): boolean =>
  !(row.calls || row.unpricedCalls || row.invalidSpans || row.picodollars || row.infraPicodollars);

function compare(a: string | undefined, b: string | undefined): number {
  if (a === b) return 0;
  return a === undefined || (b !== undefined && a > b) ? 1 : -1;
}

interface Charge {
  row: SpendRow;
  /** Set for an event that was emitted whole, and may describe the same call as another. */
  half?: 'invoke' | 'cost';
  repriced?: boolean;
}

function joinHalves(a: Charge, b: Charge): SpendRow {
  const [invoke, cost] = a.half === 'invoke' ? [a, b] : [b, a];
  const { picodollars, unpricedCalls } = invoke.repriced ? invoke.row : cost.row;
  const { inputTokens, outputTokens } = cost.row.inputTokens + cost.row.outputTokens > 0 ? cost.row : invoke.row;
  const { infraPicodollars } = cost.row;
  return { ...invoke.row, inputTokens, outputTokens, picodollars, unpricedCalls, infraPicodollars };
}

const wantsCost = (type: string): boolean => type === 'cost.record';
const wantsCall = (type: string): boolean => type === 'cost.record' || type === 'model.invoke';

function chargeOf(span: SpanRecord, reprice: Reprice | undefined): Charge | undefined {
  const { attributes } = span;
  const whole = attributes[Ledger.payload] !== undefined;
  const options = { trustCustomEvents: true, wants: whole ? wantsCall : wantsCost };
  const decoded = decodeSpan(span, options);
  const isModel = !whole && kindOf(attributes) === 'model';
  if (!decoded.invalid && !isModel && decoded.events.length === 0) return undefined;

  const row = rowFor(span, isModel);
  row.invalidSpans = decoded.invalid ? 1 : 0;
  // A call without a tenant gives no event, but the money was spent.
  const { events, invalid } = isModel && row.org === undefined ? decodeSpan(withTenant(span), options) : decoded;
  if (invalid) return { row };
  const cost = events.find(isOfType('cost.record'));
  const invoke = events.find(isOfType('model.invoke'));
  if (invoke) return invokeCharge(span, row, invoke, reprice);
  if (cost) return costCharge(row, cost, whole, isModel ? reprice?.(span) : undefined);
  // Usage without a cost record is the second span of a call that has been counted.
  if (hasUsage(attributes) && !eventTypesOf(attributes).includes('model.invoke'))
    return decoded.invalid ? { row } : undefined;
  row.calls = row.callsWithoutUsage = 1;
  return { row };
}

function costCharge(row: SpendRow, event: AgentEvent<'cost.record'>, whole: boolean, price?: number): Charge {
  const { tokens, prompt_tokens, completion_tokens, api_cost_usd, infra_cost_usd } = event.payload.cost;
  const isCall = setTokens(row, prompt_tokens, completion_tokens, tokens);
  const cached = event.metadata?.cached_tokens;
  if (Number.isSafeInteger(cached) && (cached as number) > 0) row.cachedTokens = cached as number;
  row.calls = Number(isCall);
  setPrice(row, price ?? api_cost_usd);
  if (infra_cost_usd) row.infraPicodollars = picodollarsOf(infra_cost_usd);
  return { row, half: whole && isCall ? 'cost' : undefined };
}

function invokeCharge(span: SpanRecord, row: SpendRow, event: AgentEvent<'model.invoke'>, reprice?: Reprice): Charge {
  const { model, prompt_tokens, completion_tokens, total_tokens } = event.payload;
  row.model = model.name;
  row.calls = 1;
  if (!setTokens(row, prompt_tokens, completion_tokens, total_tokens)) {
    row.callsWithoutUsage = 1;
    return { row };
  }
  const attributes = {
    [GenAi.requestModel]: model.name,
    [GenAi.provider]: model.provider,
    [GenAi.inputTokens]: prompt_tokens,
    [GenAi.outputTokens]: completion_tokens,
  };
  const price = reprice?.({ ...span, attributes });
  setPrice(row, price);
  return { row, half: 'invoke', repriced: price !== undefined };
}

/** Returns whether there was any usage. */
function setTokens(row: Spend, input?: number, output?: number, total?: number): boolean {
  row.inputTokens = input ?? 0;
  row.outputTokens = output ?? 0;
  row.totalTokens = total ?? row.inputTokens + row.outputTokens;
  return (input ?? output ?? total) !== undefined;
}

function setPrice(row: Spend, dollars: unknown): void {
  if (Number.isFinite(dollars)) row.picodollars = picodollarsOf(dollars as number);
  else row.unpricedCalls = 1;
}

function picodollarsOf(dollars: number): bigint {
  if (dollars < 1000) return BigInt(Math.round(dollars * 1e12));
  // Multiplying a larger double would invent digits; its shortest decimal is what was meant.
  const [whole = '', fraction = ''] = (dollars < 1e21 ? String(dollars) : String(BigInt(dollars))).split('.');
  return BigInt(whole + fraction.padEnd(12, '0').slice(0, 12));
}

function rowFor({ attributes, endTime }: SpanRecord, isModel: boolean): SpendRow {
  const row = noSpend() as SpendRow;
  row.judge = attributes[Ledger.purpose] === 'evaluation';
  row.org = textOf(attributes[Ledger.orgId]);
  row.agent = textOf(attributes[GenAi.agentName]);
  row.model = isModel ? textOf(modelNameOf(attributes)) : undefined;
  // The end is the timestamp of the span's cost record.
  row.day = new Date(endTime[0] * 1000).toISOString().slice(0, 10);
  return row;
}

function withTenant(span: SpanRecord): SpanRecord {
  const attributes = { ...span.attributes, [Ledger.orgId]: 'none' } as SpanRecord['attributes'];
  // The processor empties the event types of an invalid span.
  if (attributes[Ledger.invalid] === MISSING_TENANT)
    attributes[Ledger.invalid] = attributes[Ledger.eventTypes] = undefined;
  return { ...span, attributes };
}

const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

const isOfType =
  <Type extends 'cost.record' | 'model.invoke'>(type: Type) =>
  (event: AnyEvent): event is AgentEvent<Type> =>
    event.event_type === type;
