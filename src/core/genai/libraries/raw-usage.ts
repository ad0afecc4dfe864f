// Usage blocks that libraries copy onto their spans whole.
import { isObject } from '../../json/json.js';
import { total } from '../../total.js';
import { formatOfUsage, readAnyUsage } from '../formats/detect.js';
import { countOf, fieldsOf } from '../formats/fields.js';
import type { Reply } from '../formats/format.js';
import type { Usage } from '../usage.js';
import type { Spelled } from './spellings.js';

/**
 * Reads the span's copy of the provider's reply, which knows more than the library's own counts. Some libraries put the
 * model's answer under the same key, so a copy is believed only if it agrees with the span.
 */
export function readCopiedReply(spelled: Spelled, counted: Usage): Reply | undefined {
  return spelled.find('reply', (value) => {
    const reply = readReply(value);
    if (!reply?.usage) return undefined;
    if (counted.inputTokens !== undefined) return agrees(reply.usage, counted) ? reply : undefined;
    return reply.model !== undefined && reply.model === spelled.name('responseModel') ? reply : undefined;
  });
}

function readReply(value: unknown): Reply | undefined {
  const body = fieldsOf(value);
  // LangChain's name for the block, and the Python spelling of Gemini's.
  const usage = body.usage ?? body.token_usage;
  const usageMetadata = body.usageMetadata ?? camelCased(body.usage_metadata);
  return formatOfUsage(usage ?? usageMetadata)?.readReply({ ...body, usage, usageMetadata }, false);
}

function agrees(
  { inputTokens = 0, cachedTokens = 0, cacheWriteTokens = 0, outputTokens }: Usage,
  counted: Usage,
): boolean {
  const inputs = [inputTokens, inputTokens - cachedTokens - cacheWriteTokens];
  return inputs.includes(counted.inputTokens as number) || (!!outputTokens && outputTokens === counted.outputTokens);
}

function camelCased(value: unknown, depth = 3): unknown {
  if (depth === 0) return undefined;
  if (Array.isArray(value)) return value.map((item) => camelCased(item, depth - 1));
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [
      name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase()),
      typeof field === 'object' ? camelCased(field, depth - 1) : field,
    ]),
  );
}

/** Langfuse takes a provider's block, or its own, in which `input` leaves out every `input_…` beside it. */
export function langfuseUsage(spelled: Spelled): Usage {
  const block = spelled.json('langfuse.observation.usage_details');
  if (!isObject(block)) return {};
  if (formatOfUsage(block)) return readAnyUsage(block).usage ?? {};
  const sumOf = (side: string): number | undefined => {
    const names = Object.keys(block).filter((name) => name.includes(side));
    return names.length === 0 ? undefined : total(names, (name) => countOf(block[name]) ?? 0);
  };
  return {
    inputTokens: sumOf('input'),
    outputTokens: sumOf('output'),
    cachedTokens: countOf(block.input_cache_read ?? block.input_cached_tokens ?? block.cache_read_input_tokens),
    cacheWriteTokens: countOf(block.input_cache_creation ?? block.cache_creation_input_tokens),
    reasoningTokens: countOf(block.output_reasoning ?? block.output_reasoning_tokens),
    inputAudioTokens: countOf(block.input_audio ?? block.input_audio_tokens),
    outputAudioTokens: countOf(block.output_audio ?? block.output_audio_tokens),
  };
}
