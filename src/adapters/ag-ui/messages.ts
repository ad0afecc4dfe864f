import type { Message as AgUiMessage } from '@ag-ui/client';
import { type Message, toMessages } from '../../core/genai/messages.js';
import { contentParts, parseArguments } from '../../core/genai/parts.js';

/** A tool's result as a value: JSON text is parsed, so that `redact` sees its fields. */
export function toolResult(content: unknown): unknown {
  return Array.isArray(content) ? contentParts(content) : parseArguments(content);
}

export function convertMessages(messages: readonly AgUiMessage[]): Message[] {
  const spoken = messages.filter(({ role }) => role !== 'activity');
  return toMessages(spoken.map(withValues), 'user');
}

/** The message in its own shape, but with JSON text and inline media in forms that the content policy can read. */
export function withValues(message: AgUiMessage): object {
  const { metadata: _metadata, ...kept } = message;
  if (message.role === 'tool') return { ...kept, content: toolResult(message.content) };
  if (Array.isArray(message.content)) return { ...kept, content: contentParts(message.content) };
  if (message.role !== 'assistant' || !message.toolCalls) return kept;
  const toolCalls = message.toolCalls.map(({ id, type, function: { name, arguments: text } }) => ({
    id,
    type,
    function: { name, arguments: parseArguments(text) },
  }));
  return { ...kept, toolCalls };
}
