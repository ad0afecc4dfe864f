import type { Billing } from '../billing.js';
import { anthropicMessages } from './anthropic.js';
import { chatCompletions } from './chat.js';
import { bedrockConverse } from './converse.js';
import { fieldsOf } from './fields.js';
import type { Format } from './format.js';
import { gemini } from './gemini.js';
import { responses } from './responses.js';

/** The format of a provider's raw usage block. A framework's own block may look like one and count differently. */
export function formatOfUsage(value: unknown): Format | undefined {
  const block = fieldsOf(value);
  if ('promptTokenCount' in block) return gemini;
  if ('prompt_tokens' in block) return chatCompletions;
  if ('inputTokens' in block) return bedrockConverse;
  if (!('input_tokens' in block)) return 'seconds' in block ? responses : undefined;
  const hasDetails = 'input_tokens_details' in block || 'input_token_details' in block;
  const countsCacheApart = 'cache_read_input_tokens' in block || 'cache_creation_input_tokens' in block;
  return !hasDetails && (countsCacheApart || !('total_tokens' in block)) ? anthropicMessages : responses;
}

/** The format of a provider's whole reply, told by its usage block. */
export function formatOfReply(body: unknown): Format | undefined {
  const { usage, usageMetadata } = fieldsOf(body);
  return formatOfUsage(usage ?? usageMetadata);
}

/** Reads a raw usage block of any format. */
export function readAnyUsage(block: unknown): Billing {
  return formatOfUsage(block)?.readUsage(block) ?? {};
}
