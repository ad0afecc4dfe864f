import type { TurnUsageData } from '@openai/agents';
import { readOpenAiUsage } from '../../core/genai/formats/openai-usage.js';
import type { Usage } from '../../core/genai/usage.js';

interface Details {
  cached_tokens?: number;
  cached_input_tokens?: number;
  cache_write_tokens?: number;
  reasoning_tokens?: number;
}

/** As the Responses API and the SDK's own generation spans spell it. */
export interface ResponseUsage {
  input_tokens?: number;
  output_tokens?: number;
  input_tokens_details?: Details | null;
  output_tokens_details?: Details | null;
  details?: Details | null;
}

export type TurnUsage = Required<Pick<Usage, 'inputTokens' | 'outputTokens' | 'cachedTokens' | 'cacheWriteTokens'>>;

export function usageOfResponse(reported: ResponseUsage | null | undefined): Usage | undefined {
  if (!reported) return undefined;
  const input = reported.input_tokens_details ?? reported.details;
  return unlessZero({
    inputTokens: reported.input_tokens,
    outputTokens: reported.output_tokens,
    cachedTokens: input?.cached_tokens ?? input?.cached_input_tokens,
    cacheWriteTokens: input?.cache_write_tokens,
    reasoningTokens: (reported.output_tokens_details ?? reported.details)?.reasoning_tokens,
  });
}

export function usageOfCompletion(reported: unknown): Usage | undefined {
  return readOpenAiUsage(reported).usage;
}

/** The SDK fills in zeros for a server that reported nothing. */
export function unlessZero<U extends Usage>(usage: U | undefined): U | undefined {
  return usage?.inputTokens || usage?.outputTokens ? usage : undefined;
}

export function usageOfTurn(usage: TurnUsageData): TurnUsage {
  return {
    inputTokens: usage.input_tokens,
    outputTokens: usage.output_tokens,
    cachedTokens: usage.cached_input_tokens,
    cacheWriteTokens: usage.cache_write_input_tokens,
  };
}

/** Undefined if `part` does not fit in `whole`. */
export function less(whole: TurnUsage, part: Usage): TurnUsage | undefined {
  const rest = {
    inputTokens: whole.inputTokens - (part.inputTokens ?? 0),
    outputTokens: whole.outputTokens - (part.outputTokens ?? 0),
    cachedTokens: whole.cachedTokens - (part.cachedTokens ?? 0),
    cacheWriteTokens: whole.cacheWriteTokens - (part.cacheWriteTokens ?? 0),
  };
  return Math.min(rest.inputTokens, rest.outputTokens, rest.cachedTokens, rest.cacheWriteTokens) < 0 ? undefined : rest;
}
