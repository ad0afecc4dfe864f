import { isObject } from '../json/json.js';
import { toJson } from '../json/snapshot.js';
import { contentParts, messageParts, type Part } from './parts.js';

/**
 * A message in the GenAI conventions' shape. Tool call arguments may still be JSON text. The recorder keeps the message
 * and its parts, so they must be new objects; what the parts hold may be the application's.
 */
export interface Message {
  role: string;
  parts: Part[];
  name?: string;
}

export function textMessage(role: string, content: string): Message {
  return { role, parts: [{ type: 'text', content }] };
}

/** Converts text, or messages in the GenAI or Chat Completions shape. Anything else becomes one message's data. */
export function toMessages(value: unknown, defaultRole: string): Message[] {
  return (Array.isArray(value) ? value : [value]).map((item) => toMessage(item, defaultRole));
}

export function toMessage(item: unknown, defaultRole: string): Message {
  if (!isObject(item) || typeof item.role !== 'string') return { role: defaultRole, parts: contentParts(item) };
  if (Array.isArray(item.parts)) {
    const copy = toJson(item);
    return isObject(copy) && Array.isArray(copy.parts)
      ? (copy as unknown as Message)
      : { role: item.role, parts: contentParts(copy) };
  }
  const { role, content } = item;
  if (role === 'tool')
    return {
      role,
      parts: [{ type: 'tool_call_response', id: item.tool_call_id ?? item.toolCallId, response: content }],
    };
  const parts = contentParts(content ?? item.refusal);
  const calls = item.tool_calls ?? item.toolCalls;
  for (const call of Array.isArray(calls) ? calls : []) {
    parts.push({ type: 'tool_call', id: call?.id, name: call?.function?.name, arguments: call?.function?.arguments });
  }
  return { role, parts };
}

/** Converts turns whose tool calls and results are blocks of their content, and the instructions that stand apart. */
export function conversationOf(instructions: unknown, turns: readonly Record<string, unknown>[]): Message[] {
  const messages = turns.map(({ role, content }) => ({
    role: typeof role === 'string' ? role : 'user',
    parts: messageParts(content),
  }));
  const parts = contentParts(instructions);
  return parts.length > 0 ? [{ role: 'system', parts }, ...messages] : messages;
}
