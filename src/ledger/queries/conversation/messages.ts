import { messageText } from '../../../core/genai/message-text.js';
import { toMessage } from '../../../core/genai/messages.js';
import { isObject, type Json, type JsonObject, parseOrKeep } from '../../../core/json/json.js';
import { textOf } from '../../files/text-of.js';
import type { Attachment } from '../shapes.js';

export interface ToolPart {
  id?: string;
  name?: string;
  /** The arguments, or the result. */
  value?: Json;
}

/** A message, by what the page shows of it. Reasoning is left to the span. */
export interface Message {
  role: string;
  text: string;
  attachments: Attachment[];
  calls: ToolPart[];
  results: ToolPart[];
}

const SHOWN_APART = new Set<unknown>(['text', 'reasoning', 'tool_call', 'tool_call_response']);

const hasRole = (value: Json): value is JsonObject => isObject(value) && typeof value.role === 'string';

/** The messages in an input or output: a list of them, a state that holds one, or any other value as `role`'s words. */
export function messagesOf(value: Json | undefined, role: string): Message[] {
  if (value === undefined) return [];
  const list = [isObject(value) && Array.isArray(value.messages) ? value.messages : value].flat();
  if (list.every(hasRole)) return list.map(messageOf);
  return [{ role, text: messageText(value), attachments: [], calls: [], results: [] }];
}

function messageOf(value: JsonObject): Message {
  const { role, parts } = toMessage(value, 'user');
  const all = (parts as Json[]).filter((part) => isObject(part));
  const ofType = (type: string) => all.filter((part) => part.type === type);
  const toolPart = (field: string) => (part: JsonObject) => ({
    id: textOf(part.id),
    name: textOf(part.name),
    value: typeof part[field] === 'string' ? parseOrKeep(part[field]) : part[field],
  });
  return {
    role,
    text: messageText([{ role, parts: all }]),
    attachments: all.filter((part) => !SHOWN_APART.has(part.type)),
    calls: ofType('tool_call').map(toolPart('arguments')),
    results: ofType('tool_call_response').map(toolPart('response')),
  };
}

export const hasWords = ({ text, attachments }: Message): boolean => text !== '' || attachments.length > 0;

/** Equal for two tellings of one message. One layer may have a structured answer as text, and another parsed. */
export function keyOf({ role, text, attachments }: Message): string {
  return JSON.stringify([role, /^[[{]/.test(text) ? parseOrKeep(text) : text, attachments.length]);
}
