import type { Billing } from './billing.js';
import type { Usage } from './usage.js';

/**
 * Completes counts from the total that came with them. Some sellers and frameworks count thinking outside the output, or
 * cached tokens outside the input. What the total leaves unexplained is added to the output and marks the usage partial.
 */
export function completeFromTotal(usage: Usage, totalTokens: number | undefined): Billing & { usage: Usage } {
  const { inputTokens, outputTokens = 0, reasoningTokens = 0 } = usage;
  if (inputTokens === undefined || totalTokens === undefined) return { usage };
  let extra = totalTokens - inputTokens - outputTokens;
  if (!(extra > 0)) return { usage };

  const completed = { ...usage };
  const cached = (usage.cachedTokens ?? 0) + (usage.cacheWriteTokens ?? 0);
  if (extra !== reasoningTokens && cached > 0 && (extra === cached || extra === cached + reasoningTokens)) {
    completed.inputTokens = inputTokens + cached;
    extra -= cached;
  }
  if (extra === 0) return { usage: completed };

  completed.outputTokens = outputTokens + extra;
  if (reasoningTokens > 0) return { usage: completed, usageGap: extra === reasoningTokens ? undefined : 'partial' };
  // Thinking is what sellers leave unnamed, as Gemini's OpenAI-compatible endpoint does.
  if (usage.outputTokens !== undefined) completed.reasoningTokens = extra;
  return { usage: completed };
}
