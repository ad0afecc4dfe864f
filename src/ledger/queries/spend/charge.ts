import QuickLRU from 'quick-lru';
import { GenAi, Spanledger } from '../../../core/events/attributes.js';
import { type AnyEvent, decodeSpan, MISSING_TENANT } from '../../../core/events/decode.js';
import type { AgentEvent } from '../../../core/events/event.js';
import { modelNameOf } from '../../../core/events/readers.js';
import { kindOf, type SpanRecord } from '../../../core/events/span-record.js';
import type { CallEventType } from '../../../core/genai/calls/emitted-calls.js';
import { textOf } from '../../files/text-of.js';
import { noSpend, type Spend, type SpendRow } from './row.js';

/** Dollars for a model span in place of its recorded price, or undefined to keep that. */
export type Reprice = (span: SpanRecord) => number | undefined;

/** What one span adds to a bill. */
export interface Charge {
  row: SpendRow;
  /** Set for an event that was emitted whole, and may describe the same call as another. */
  emitted?: CallEventType;
  repriced?: boolean;
}

const wantsCost = (type: string): boolean => type === 'cost.record';
const wantsCall = (type: string): boolean => type === 'cost.record' || type === 'model.invoke';

export function chargeOf(span: SpanRecord, reprice: Reprice | undefined): Charge | undefined {
  const { attributes } = span;
  const whole = attributes[Spanledger.payload] !== undefined;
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
  return { row, emitted: whole && isCall ? 'cost.record' : undefined };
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
  return { row, emitted: 'model.invoke', repriced: price !== undefined };
}

/** The row of a call that was emitted as two events. */
export function joinCharges(a: Charge, b: Charge): SpendRow {
  const [invoke, cost] = a.emitted === 'model.invoke' ? [a, b] : [b, a];
  const { picodollars, unpricedCalls } = invoke.repriced ? invoke.row : cost.row;
  const { inputTokens, outputTokens } = cost.row.inputTokens + cost.row.outputTokens > 0 ? cost.row : invoke.row;
  const { infraPicodollars } = cost.row;
  return { ...invoke.row, inputTokens, outputTokens, picodollars, unpricedCalls, infraPicodollars };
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
  row.judge = attributes[Spanledger.purpose] === 'evaluation';
  row.org = textOf(attributes[Spanledger.orgId]);
  row.agent = textOf(attributes[GenAi.agentName]);
  row.model = isModel ? textOf(modelNameOf(attributes)) : undefined;
  // The end is the timestamp of the span's cost record.
  row.day = dayOf(endTime[0]);
  return row;
}

const DAY_SECONDS = 86_400;
// Formatting a date for every span was a visible share of a report's time.
const dayNames = new QuickLRU<number, string>({ maxSize: 1000 });

function dayOf(seconds: number): string {
  const start = seconds - (seconds % DAY_SECONDS);
  if (!dayNames.has(start)) dayNames.set(start, new Date(start * 1000).toISOString().slice(0, 10));
  return dayNames.get(start) as string;
}

function withTenant(span: SpanRecord): SpanRecord {
  const attributes = { ...span.attributes, [Spanledger.orgId]: 'none' } as SpanRecord['attributes'];
  // The processor empties the event types of an invalid span.
  if (attributes[Spanledger.invalid] === MISSING_TENANT)
    attributes[Spanledger.invalid] = attributes[Spanledger.eventTypes] = undefined;
  return { ...span, attributes };
}

const isOfType =
  <Type extends 'cost.record' | 'model.invoke'>(type: Type) =>
  (event: AnyEvent): event is AgentEvent<Type> =>
    event.event_type === type;
