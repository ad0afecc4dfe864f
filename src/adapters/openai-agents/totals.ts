import type { TurnUsageData } from '@openai/agents';
import { addUsage, type Usage } from '../../core/genai/usage.js';

/** The SDK's total for a turn or a task. It keeps only these counts. */
export function totalOf(data: TurnUsageData): Usage {
  return {
    inputTokens: data.input_tokens,
    outputTokens: data.output_tokens,
    cachedTokens: data.cached_input_tokens,
    cacheWriteTokens: data.cache_write_input_tokens,
  };
}

/** Undefined if `part` does not fit in `whole`. */
export function less(whole: Usage, part: Usage): Usage | undefined {
  const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens } = part;
  const rest = addUsage(whole, { inputTokens, outputTokens, cachedTokens, cacheWriteTokens }, -1);
  return Object.values(rest).some((count) => count < 0) ? undefined : rest;
}
