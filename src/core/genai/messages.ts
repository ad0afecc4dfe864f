import { isObject, parseOrKeep } from '../json/json.js';
import { toJson } from '../json/snapshot.js';

/**
 * A message in the GenAI conventions' shape. Tool call arguments may still be JSON text. The recorder keeps the message
 * and its parts, so they must be new objects; what the parts hold may be the application's.
 */
export interface Message {
  role: string;
  parts: Part[];
  name?: string;
}

export type Part =
  | { type: 'text' | 'reasoning'; content: string }
  | { type: 'tool_call'; id?: string; name: string; arguments?: unknown }
  | { type: 'tool_call_response'; id?: string; response: unknown }
  | { type: string; [field: string]: unknown };

export function textMessage(role: string, content: string): Message {
  return { role, parts: [{ type: 'text', content }] };
}

/** Parses a tool call's arguments, so that `redact` sees their fields. Text that would not survive stays text. */
export function parseArguments(value: unknown): unknown {
  // Sixteen digits are more than a double holds, and an audit must not see a rounded id.
  return typeof value === 'string' && !/[:,[]\s*-?\d{16}/.test(value) ? parseOrKeep(value) : value;
}

/** The parts of a message's content, as OpenAI, Anthropic, LangChain and AG-UI spell it. */
export function contentParts(content: unknown): Part[] {
  if (content === undefined || content === null || content === '') return [];
  return Array.isArray(content) ? content.map(contentPart) : [contentPart(content)];
}

function contentPart(part: unknown): Part {
  if (typeof part === 'string') return { type: 'text', content: part };
  if (!isObject(part) || typeof part.type !== 'string') return { type: 'data', content: part };
  if (typeof part.text === 'string')
    return { type: part.type === 'reasoning' ? 'reasoning' : 'text', content: part.text };
  // Bare base64 becomes a data URI, which the content policy knows to replace.
  const holder = [part.source, part.input_audio, part].find(isObject) ?? part;
  const base64 = holder.data ?? (holder.type === 'data' ? holder.value : undefined);
  const mediaType =
    holder.media_type ??
    holder.mime_type ??
    holder.mimeType ??
    holder.mediaType ??
    (holder.format && `audio/${holder.format}`);
  if (typeof base64 !== 'string' || !mediaType || holder.type === 'text') return toJson(part) as Part;
  return { type: 'blob', content: base64.startsWith('data:') ? base64 : `data:${mediaType};base64,${base64}` };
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
