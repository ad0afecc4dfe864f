import type { Attributes } from '@opentelemetry/api';
import { GenAi } from '../../events/attributes.js';
import { contentOf } from '../../events/readers.js';
import { isObject } from '../../json/json.js';
import { providerOfModel } from '../provider.js';
import { ADK } from './recognise.js';

/** Each count's key, then its other spellings. */
const COUNTS: readonly (readonly [string, ...string[]])[] = [
  [GenAi.inputTokens, 'gen_ai.usage.prompt_tokens', 'ai.usage.inputTokens', 'ai.usage.promptTokens', 'ai.usage.tokens'],
  [GenAi.outputTokens, 'gen_ai.usage.completion_tokens', 'ai.usage.outputTokens', 'ai.usage.completionTokens'],
  [
    GenAi.cachedTokens,
    'gen_ai.usage.cache_read_input_tokens',
    'gen_ai.usage.cached_input_tokens',
    'ai.usage.inputTokenDetails.cacheReadTokens',
    'ai.usage.cachedInputTokens',
  ],
  [
    GenAi.cacheWriteTokens,
    'gen_ai.usage.cache_write.input_tokens',
    'gen_ai.usage.cache_write_input_tokens',
    'gen_ai.usage.cache_creation_input_tokens',
    'gen_ai.usage.cache_write_tokens',
    'ai.usage.inputTokenDetails.cacheWriteTokens',
  ],
  [
    GenAi.reasoningTokens,
    'gen_ai.usage.reasoning_tokens',
    'ai.usage.outputTokenDetails.reasoningTokens',
    'ai.usage.reasoningTokens',
  ],
];

const NAMES: readonly (readonly [string, ...string[]])[] = [
  [GenAi.requestModel, 'ai.model.id'],
  [GenAi.responseModel, 'ai.response.model'],
  [GenAi.responseId, 'ai.response.id'],
  [GenAi.agentName, 'gen_ai.workflow.name', 'ai.telemetry.functionId'],
  [GenAi.conversationId, `${ADK}.session_id`, 'session.id'],
  [GenAi.toolName, 'ai.toolCall.name'],
  [GenAi.toolCallId, 'ai.toolCall.id'],
];

const PROVIDERS: readonly [RegExp, string][] = [
  [/^(amazon[.-])?bedrock|^aws[._]bedrock/, 'aws.bedrock'],
  [/^(google[.-]vertex|vertex(_ai)?($|\.))/, 'gcp.vertex_ai'],
  [/^(google\.generative-ai|gemini$)/, 'gcp.gemini'],
  [/^(az\.ai\.openai|azure-openai|azure\.(chat|responses|completion|embeddings?)$)/, 'azure.ai.openai'],
  [/^xai($|\.)/, 'x_ai'],
  [/^mistral($|\.)/, 'mistral_ai'],
];
// The AI SDK names a provider together with its API.
const API_SUFFIX = /\.(chat|responses|messages|completion|(text)?embeddings?)$/;

export const USAGE_KEY = /^(gen_ai|ai)\.usage\./;

/** Puts names, counts and the provider under today's GenAI keys. */
export function respell(attributes: Attributes): void {
  for (const keys of NAMES) attributes[keys[0]] = keys.map((key) => attributes[key]).find(isName);
  for (const keys of COUNTS) {
    const count = keys.map((key) => countOf(attributes[key])).find((value) => value !== undefined);
    // A count stands once, so that sums over usage keys are right.
    for (const key of keys) if (key in attributes) attributes[key] = undefined;
    attributes[keys[0]] = count;
  }
  completeAdkUsage(attributes);
  includeCachedTokens(attributes as Record<string, number | undefined>);
  attributes[GenAi.provider] = providerOf(attributes);
}

function isName(value: unknown): boolean {
  return typeof value === 'number' || (typeof value === 'string' && value !== '');
}

/** The AI SDK writes NaN for a count that it was not told. A negative or fractional one is left for validation. */
function countOf(value: unknown): number | undefined {
  const count = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  return Number.isFinite(count) ? (count as number) : undefined;
}

/** ADK leaves cached and thinking tokens out of its counts, but they are in its copy of Gemini's response. */
function completeAdkUsage(attributes: Attributes): void {
  const response = contentOf(attributes, `${ADK}.llm_response`);
  const usage = isObject(response) ? response.usageMetadata : undefined;
  if (!isObject(usage) || attributes[GenAi.inputTokens] === undefined) return;
  const thoughts = countOf(usage.thoughtsTokenCount);
  attributes[GenAi.cachedTokens] ??= countOf(usage.cachedContentTokenCount);
  attributes[GenAi.reasoningTokens] ??= thoughts;
  if (thoughts) attributes[GenAi.outputTokens] = (countOf(usage.candidatesTokenCount) ?? 0) + thoughts;
}

/** Anthropic and Bedrock count cached tokens apart from the input, and some libraries pass that on. */
function includeCachedTokens(counts: Record<string, number | undefined>): void {
  const input = counts[GenAi.inputTokens];
  const cached = (counts[GenAi.cachedTokens] ?? 0) + (counts[GenAi.cacheWriteTokens] ?? 0);
  if (input === undefined || input < 0) return;
  const totalShowsIt = counts['gen_ai.usage.total_tokens'] === input + cached + (counts[GenAi.outputTokens] ?? 0);
  if (cached > input || totalShowsIt) counts[GenAi.inputTokens] = input + cached;
}

function providerOf(attributes: Attributes): string | undefined {
  const said = attributes[GenAi.provider] || attributes['gen_ai.system'] || attributes['ai.model.provider'];
  // ADK puts its own name there, and Strands, which alone stamps a start time, its own or the service's.
  const namesLibrary = said === ADK || said === 'strands-agents' || attributes['gen_ai.event.start_time'] !== undefined;
  if (typeof said !== 'string' || namesLibrary) {
    const model = attributes[GenAi.responseModel] ?? attributes[GenAi.requestModel];
    return providerOfModel(model?.toString()) ?? providerOfModel(attributes[GenAi.requestModel]?.toString());
  }
  const name = said.toLowerCase();
  return PROVIDERS.find(([pattern]) => pattern.test(name))?.[1] ?? name.replace(API_SUFFIX, '');
}
