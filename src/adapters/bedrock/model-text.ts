import type { Usage as ReportedUsage } from '@aws-sdk/client-bedrock-agent-runtime';
import { type Message, textMessage, toMessages } from '../../core/genai/messages.js';
import { contentParts, type Part, parseArguments } from '../../core/genai/parts.js';
import type { Usage } from '../../core/genai/usage.js';
import { isObject } from '../../core/json/json.js';

// The service passes on each model's own format: Anthropic's messages, Converse, or plain text.

const CACHE_COUNT = /"cache\w+":\s*[1-9]/;

export function promptMessages(text: string | undefined): Message[] | undefined {
  if (text === undefined) return undefined;
  const prompt = parseObject(text);
  if (!Array.isArray(prompt?.messages)) return [textMessage('user', text)];
  const messages = toMessages(prompt.messages, 'user');
  return prompt.system ? [{ role: 'system', parts: contentParts(prompt.system) }, ...messages] : messages;
}

export function replyMessages(text: string | undefined): Message[] | undefined {
  if (text === undefined) return undefined;
  const reply = parseObject(text);
  const message = isObject(reply?.output) ? reply.output.message : reply;
  if (!isObject(message) || !Array.isArray(message.content)) return [textMessage('assistant', text)];
  return [{ role: 'assistant', parts: message.content.flatMap(replyParts) }];
}

/** The service's count has no field for cached tokens. The model's own reply has, and leaves them out of its input. */
export function usageOf(reported: ReportedUsage | undefined, replyText: string | undefined): Usage | undefined {
  const usage = reported && replyText && CACHE_COUNT.test(replyText) ? parseObject(replyText)?.usage : undefined;
  if (!isObject(usage)) return reported;
  const counts = usage as Record<string, number | null>;
  const uncached = counts.input_tokens ?? counts.inputTokens;
  if (typeof uncached !== 'number') return reported;
  const cachedTokens = counts.cache_read_input_tokens ?? counts.cacheReadInputTokens ?? undefined;
  const cacheWriteTokens = counts.cache_creation_input_tokens ?? counts.cacheWriteInputTokens ?? undefined;
  const inputTokens = uncached + (cachedTokens ?? 0) + (cacheWriteTokens ?? 0);
  return { inputTokens, outputTokens: reported?.outputTokens, cachedTokens, cacheWriteTokens };
}

function parseObject(text: string): Record<string, unknown> | undefined {
  const parsed = text.startsWith('{') ? parseArguments(text) : undefined;
  return isObject(parsed) ? parsed : undefined;
}

function replyParts(block: unknown): Part[] {
  if (!isObject(block)) return contentParts(block);
  if (typeof block.text === 'string') return [{ type: 'text', content: block.text }];
  const call = block.type === 'tool_use' ? block : block.toolUse;
  if (isObject(call))
    return [{ type: 'tool_call', id: call.id ?? call.toolUseId, name: call.name, arguments: call.input }];
  const { reasoningText } = isObject(block.reasoningContent) ? block.reasoningContent : block;
  const thought = isObject(reasoningText) ? reasoningText.text : reasoningText;
  return typeof thought === 'string' ? [{ type: 'reasoning', content: thought }] : contentParts(block);
}
