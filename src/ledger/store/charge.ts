import { GenAi, Spanledger } from '../../core/events/attributes.js';
import type { AgentEvent } from '../../core/events/event.js';
import { modelNameOf, providerOf } from '../../core/events/readers.js';
import { kindOf, type SpanRecord } from '../../core/events/span-record.js';
import { hasUsage, readUsage } from '../../core/genai/billing.js';
import type { Count, Usage } from '../../core/genai/usage.js';
import type { Cost } from '../../core/pricing/cost.js';
import { textOf } from '../files/text-of.js';

/** Far above any bill, and low enough that sums fit the index's columns. */
const MAX_DOLLARS = 1e15;

/** The cost of a model span in place of the recorded one, or undefined to keep that. */
export type Reprice = (span: SpanRecord) => Cost | undefined;

/** What a span says was spent. Whether that counts depends on the rest of its trace. */
export interface Charge {
  /** False for dollars that the application emitted without tokens. */
  isCall: boolean;
  model?: string;
  provider?: string;
  /** Absent if the call's usage is unknown. */
  usage?: Usage;
  totalTokens?: number;
  /** Absent if the price is unknown. */
  usd?: number;
  estimateUsd?: number;
  infraUsd?: number;
  repriced?: boolean;
  /** The usage is known to leave something out, as when a stream was left early. */
  partial?: boolean;
}

/** `emitted` are the events of a span that carries its payload whole. */
export function chargeOf(span: SpanRecord, emitted: AgentEvent[] | undefined, reprice?: Reprice): Charge | undefined {
  if (!emitted) return modelCharge(span, reprice);
  for (const event of emitted) {
    if (event.event_type === 'model.invoke') return invokeCharge(span, event, reprice);
    if (event.event_type === 'cost.record') return costCharge(event);
  }
  return undefined;
}

/** The charge of a call that one span names and another knows the cost of. */
export function joinCharges(named: Charge, billed: Charge, emitted: boolean): Charge {
  if (!emitted) return { ...billed, model: named.model === 'unavailable' ? billed.model : named.model };
  const { usd, estimateUsd } = named.repriced ? named : billed;
  const hasParts = (billed.usage?.inputTokens ?? 0) + (billed.usage?.outputTokens ?? 0) > 0;
  return { ...named, usage: hasParts ? billed.usage : named.usage, usd, estimateUsd, infraUsd: billed.infraUsd };
}

function modelCharge(span: SpanRecord, reprice: Reprice | undefined): Charge | undefined {
  const { attributes } = span;
  const kind = kindOf(attributes);
  // An agent's span may be all that tells of its calls.
  if (kind !== 'model' && !((kind === 'run' || kind === 'agent') && hasUsage(attributes))) return undefined;
  const charge: Charge = {
    isCall: true,
    model: textOf(modelNameOf(attributes)),
    provider: textOf(attributes[Spanledger.seller] ?? providerOf(attributes)),
  };
  if (!hasUsage(attributes)) return charge;
  const { usd, estimateUsd } = reprice?.(span) ?? {
    usd: attributes[Spanledger.costUsd],
    estimateUsd: attributes[Spanledger.estimateUsd],
  };
  setUsage(charge, readUsage(attributes));
  charge.usd = dollarsOf(usd);
  if (charge.usd === undefined) charge.estimateUsd = dollarsOf(estimateUsd);
  if (attributes[Spanledger.usageGap] === 'partial') charge.partial = true;
  return charge;
}

function costCharge({ payload }: AgentEvent<'cost.record'>): Charge {
  const { tokens, prompt_tokens, completion_tokens, api_cost_usd, infra_cost_usd } = payload.cost;
  const isCall = (tokens ?? prompt_tokens ?? completion_tokens) !== undefined;
  const charge = { isCall, usd: dollarsOf(api_cost_usd), infraUsd: dollarsOf(infra_cost_usd) };
  if (isCall) setUsage(charge, { inputTokens: prompt_tokens, outputTokens: completion_tokens }, tokens);
  return charge;
}

function invokeCharge(span: SpanRecord, { payload }: AgentEvent<'model.invoke'>, reprice?: Reprice): Charge {
  const { model, prompt_tokens, completion_tokens, total_tokens } = payload;
  const charge: Charge = { isCall: true, model: model.name, provider: model.provider };
  if ((total_tokens ?? prompt_tokens ?? completion_tokens) === undefined) return charge;
  setUsage(charge, { inputTokens: prompt_tokens, outputTokens: completion_tokens }, total_tokens);
  const attributes = {
    [GenAi.requestModel]: model.name,
    [GenAi.provider]: model.provider,
    [GenAi.inputTokens]: prompt_tokens,
    [GenAi.outputTokens]: completion_tokens,
  };
  const usd = dollarsOf(reprice?.({ ...span, attributes })?.usd);
  return usd === undefined ? charge : { ...charge, usd, repriced: true };
}

function setUsage(charge: Charge, usage: Usage, total?: number): void {
  // Only the main counts have been validated.
  for (const count of Object.keys(usage) as Count[]) if (!isAmount(usage[count])) usage[count] = undefined;
  charge.usage = usage;
  charge.totalTokens = total ?? (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0);
}

const isAmount = (value: unknown): value is number => Number.isFinite(value) && (value as number) >= 0;
const dollarsOf = (value: unknown): number | undefined => (isAmount(value) && value < MAX_DOLLARS ? value : undefined);
