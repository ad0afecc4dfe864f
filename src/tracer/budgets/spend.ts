import { GenAi, Spanledger } from '../../core/events/attributes.js';
import { eventTypesOf } from '../../core/events/decode.js';
import { carriedTypes, contentOf } from '../../core/events/readers.js';
import type { Payload } from '../../core/events/schemas.js';
import type { SpanAttributes } from '../../core/events/span-record.js';
import type { CallEstimate } from '../context/budget.js';

/** What one span takes from a budget. An amount is undefined if it is neither known nor estimated. */
export interface Spend {
  calls: number;
  tokens: number | undefined;
  usd: number | undefined;
}

const amountOf = (value: unknown): number | undefined => (typeof value === 'number' && value >= 0 ? value : undefined);

/** Undefined for a span that is no call, or repeats another's. `estimate` is what was held for it. */
export function spendOf(attributes: SpanAttributes, estimate: CallEstimate | undefined): Spend | undefined {
  const types = eventTypesOf(attributes);
  if (attributes[Spanledger.payload] !== undefined)
    return types.includes('cost.record') ? emitted(attributes) : undefined;
  // The event types would not do: a layer that is switched off takes `model.invoke` out of them.
  const isModel = attributes[Spanledger.kind] === 'model';
  if (!isModel && !types.includes('cost.record')) return undefined;
  const calls = attributes[Spanledger.duplicateOf] === undefined ? 1 : 0;

  if (carriedTypes('model', attributes).includes('cost.record')) {
    return {
      calls,
      tokens: (amountOf(attributes[GenAi.inputTokens]) ?? 0) + (amountOf(attributes[GenAi.outputTokens]) ?? 0),
      usd: amountOf(attributes[Spanledger.costUsd]) ?? amountOf(attributes[Spanledger.estimateUsd]) ?? estimate?.usd,
    };
  }
  // An answer without usage was paid for all the same, and so was the prompt of one that had begun.
  if (attributes[Spanledger.runStatus] === undefined || attributes[GenAi.finishReasons] !== undefined) {
    return { calls, tokens: estimate?.tokens, usd: estimate?.usd };
  }
  const paid = attributes[GenAi.timeToFirstChunk] === undefined ? undefined : estimate?.ofPrompt;
  return { calls, tokens: paid?.tokens ?? 0, usd: paid?.usd ?? 0 };
}

function emitted(attributes: SpanAttributes): Spend {
  const { cost } = contentOf(attributes, Spanledger.payload) as Payload<'cost.record'>;
  const tokens = cost.tokens ?? (cost.prompt_tokens ?? 0) + (cost.completion_tokens ?? 0);
  return { calls: tokens > 0 ? 1 : 0, tokens, usd: amountOf(cost.api_cost_usd) };
}
