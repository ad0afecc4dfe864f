import type { Billing } from '../billing.js';
import { completeFromTotal } from '../token-total.js';
import type { Usage } from '../usage.js';
import { amountOf, countOf, type Fields, fieldsOf, positive, unlessEmpty } from './fields.js';

/**
 * Reads the usage block of any OpenAI API (Chat Completions, Responses, embeddings, realtime, audio and images), with what
 * compatible sellers add to it.
 */
export function readOpenAiUsage(value: unknown): Billing {
  const block = fieldsOf(value);
  const counts = unlessEmpty(countsOf(block));
  const billing: Billing = counts ? completeFromTotal(counts, countOf(block.total_tokens)) : {};
  billing.chargeUsd = chargeOf(block);
  return billing;
}

function countsOf(block: Fields): Usage {
  const input = fieldsOf(block.prompt_tokens_details ?? block.input_tokens_details ?? block.input_token_details);
  const output = fieldsOf(block.completion_tokens_details ?? block.output_tokens_details ?? block.output_token_details);
  const cached = fieldsOf(input.cached_tokens_details);
  const tools = fieldsOf(block.server_tool_use_details ?? block.server_tool_use);
  const webSearches = positive(tools.web_search_requests ?? block.num_search_queries);
  const usage: Usage = {
    inputTokens: countOf(block.prompt_tokens ?? block.input_tokens),
    outputTokens: countOf(block.completion_tokens ?? block.output_tokens),
    // DeepSeek's, Mistral's, Moonshot's and gateways' spellings.
    cachedTokens:
      positive(block.prompt_cache_hit_tokens ?? block.num_cached_tokens) ??
      positive(block.cached_tokens ?? block.cache_read_input_tokens) ??
      countOf(input.cached_tokens),
    cacheWriteTokens: positive(block.cache_creation_input_tokens) ?? countOf(input.cache_write_tokens),
    reasoningTokens: positive(block.reasoning_tokens) ?? countOf(output.reasoning_tokens),
    inputAudioTokens: positive(input.audio_tokens),
    cachedAudioTokens: countOf(cached.audio_tokens),
    outputAudioTokens: positive(output.audio_tokens),
    inputImageTokens: positive(input.image_tokens),
    cachedImageTokens: countOf(cached.image_tokens),
    outputImageTokens: positive(output.image_tokens),
    inputVideoTokens: positive(input.video_tokens),
    webSearches,
    otherToolCalls: webSearches
      ? undefined
      : positive(tools.tool_calls_executed || block.num_server_side_tools_used || block.num_sources_used),
    audioSeconds: amountOf(block.seconds ?? block.billable_audio_seconds ?? block.prompt_audio_seconds) || undefined,
    textMessages: positive(block.input_text_messages),
  };
  // Perplexity's deep research counts citations and reasoning outside both the output and the total.
  const citationTokens = positive(block.citation_tokens);
  if (!citationTokens) return usage;
  const outputTokens = (usage.outputTokens ?? 0) + citationTokens + (usage.reasoningTokens ?? 0);
  return { ...usage, citationTokens, outputTokens };
}

const TICKS_PER_DOLLAR = 1e10;

/** As OpenRouter, Perplexity and xAI state it. */
export function chargeOf(block: Fields): number | undefined {
  const ticks = amountOf(block.cost_in_usd_ticks);
  if (ticks !== undefined) return ticks / TICKS_PER_DOLLAR;
  const cost = amountOf(block.cost) ?? amountOf(fieldsOf(block.cost).total_cost);
  if (cost === undefined || !block.is_byok) return cost;
  // With the user's own key, OpenRouter charges only its fee, and the seller behind it the rest.
  const upstream = amountOf(fieldsOf(block.cost_details).upstream_inference_cost);
  return upstream === undefined ? undefined : cost + upstream;
}
