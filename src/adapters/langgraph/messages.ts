import { type BaseMessage, type BaseMessageLike, coerceMessageLikeToMessage } from '@langchain/core/messages';
import type { Message } from '../../core/genai/messages.js';
import { contentParts } from '../../core/genai/parts.js';
import { isObject } from '../../core/json/json.js';
import { isMessage, messageForm } from './json-form.js';

export function toGenAiMessage(message: BaseMessage): Message {
  const { role, content, name, tool_calls: calls = [], tool_call_id: id } = messageForm(message);
  if (role === 'tool') return { role, parts: [{ type: 'tool_call_response', id, response: content }] };
  const parts = contentParts(content);
  for (const call of calls) parts.push({ type: 'tool_call', id: call.id, name: call.name, arguments: call.args });
  return typeof name === 'string' ? { role, parts, name } : { role, parts };
}

/** The `messages` of a state or an update, as given. Its reducer also takes a single one. */
export function messageLikesOf(state: unknown): readonly unknown[] {
  const messages = isObject(state) ? state.messages : undefined;
  return Array.isArray(messages) ? messages : messages === undefined || messages === null ? [] : [messages];
}

/** Reads any of LangChain's spellings of a message. Undefined if the value is none of them. */
export function asMessage(value: unknown): BaseMessage | undefined {
  if (isMessage(value)) return value;
  try {
    return coerceMessageLikeToMessage(value as BaseMessageLike);
  } catch {
    return undefined;
  }
}

/** LangChain wraps a run's input or output in `{ input }` or `{ output }` unless it is an object. */
export function unwrap(value: unknown, key: 'input' | 'output'): unknown {
  return isObject(value) && key in value && Object.keys(value).length === 1 ? value[key] : value;
}
