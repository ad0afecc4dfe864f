import type { TokenUsage } from '@ag-ui/client';
import { Spanledger } from '../../core/events/attributes.js';
import { completeFromTotal } from '../../core/genai/token-total.js';
import type { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { type ModelResponse, ModelSpan, type ModelStart } from '../../tracer/recorder/model-span.js';

/** Records what one model used in a whole run, in any number of calls. */
export function recordUsage(run: AgentSpan, { model, provider, totalTokens, ...counts }: TokenUsage): void {
  const rest = (part?: number): number | undefined =>
    totalTokens !== undefined && part !== undefined && part <= totalTokens ? totalTokens - part : undefined;
  const told = {
    inputTokens: counts.inputTokens ?? rest(counts.outputTokens),
    outputTokens: counts.outputTokens ?? rest(counts.inputTokens),
    cachedTokens: counts.cachedInputTokens,
    cacheWriteTokens: counts.cacheWriteInputTokens,
    reasoningTokens: counts.reasoningTokens,
  };
  const { usage, usageGap = 'summed' } = completeFromTotal(told, totalTokens);
  recordTotal(run, { model, provider }, { usage, usageGap });
}

/** A call without usage, so that a run which broke off does not pass for a free one. */
export function recordMissingUsage(run: AgentSpan): void {
  recordTotal(run, {}, { status: 'incomplete' });
}

/** A total gives way to the calls that the server recorded itself. The protocol has no times, so it marks a moment. */
function recordTotal(run: AgentSpan, start: ModelStart, response: ModelResponse): void {
  const span = new ModelSpan(run, start);
  span.set(Spanledger.totalOf, run.span.spanContext().spanId);
  span.end({ ...response, endMillis: span.startMillis });
}
