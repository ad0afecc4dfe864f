import type { Billing, SideCall } from '../billing.js';
import { addUsage, type Usage } from '../usage.js';
import { countOf, type Fields, fieldsOf, listOf, nameOf, positive, unlessEmpty } from './fields.js';
import { chargeOf } from './openai-usage.js';

export function readAnthropicUsage(value: unknown): Billing {
  const block = fieldsOf(value);
  const tools = fieldsOf(block.server_tool_use);
  const { usage, sideCalls, usageGap } = withIterations(tokensOf(block), listOf(block.iterations));
  usage.reasoningTokens = countOf(fieldsOf(block.output_tokens_details).thinking_tokens);
  usage.webSearches = positive(tools.web_search_requests);
  const region = nameOf(block.inference_geo);
  return {
    usage: unlessEmpty(usage),
    sideCalls,
    usageGap,
    // OpenRouter speaks this format too.
    chargeUsd: chargeOf(block),
    serviceTier: block.speed === 'fast' ? 'fast' : nameOf(block.service_tier),
    region: region === 'global' || region === 'not_available' ? undefined : region,
  };
}

/** Anthropic counts cached tokens outside the input. */
function tokensOf(block: Fields): Usage {
  const fresh = countOf(block.input_tokens);
  const cachedTokens = countOf(block.cache_read_input_tokens);
  const cacheWriteTokens = countOf(block.cache_creation_input_tokens);
  return {
    inputTokens: fresh === undefined ? undefined : fresh + (cachedTokens ?? 0) + (cacheWriteTokens ?? 0),
    outputTokens: countOf(block.output_tokens),
    cachedTokens,
    cacheWriteTokens,
    cacheWrite1hTokens: positive(fieldsOf(block.cache_creation).ephemeral_1h_input_tokens),
  };
}

/**
 * The top level adds up the turns of the model that answered. Compactions, advisors and attempts that another model declined
 * come on top: https://platform.claude.com/docs/en/build-with-claude/refusals-and-fallback/server-side-fallback/pricing
 */
function withIterations(topLevel: Usage, iterations: readonly Fields[]): Billing & { usage: Usage } {
  if (iterations.length === 0) return { usage: topLevel };
  const answering = iterations.some(({ type }) => type === 'fallback_message') ? 'fallback_message' : 'message';
  // Every other turn stands alone, since each has its own prompt length and so its own rates.
  const last = iterations.findLast(({ type }) => type === answering);
  const sideCalls = iterations.filter((iteration) => iteration !== last).map(sideCallOf);
  const onTop = sideCalls.filter(({ kind }) => kind !== answering);
  const refused = onTop.some(({ kind, usage }) => kind === 'message' && !usage.outputTokens);
  return {
    usage: onTop.reduce((sum, { usage }) => addUsage(sum, usage), topLevel),
    sideCalls: sideCalls.length > 0 ? sideCalls : undefined,
    usageGap: refused ? 'refused' : undefined,
  };
}

function sideCallOf(iteration: Fields): SideCall {
  return { kind: nameOf(iteration.type) ?? 'unknown', model: nameOf(iteration.model), usage: tokensOf(iteration) };
}
