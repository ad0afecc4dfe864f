import { isObject, type Json } from '../json/json.js';

/** The text that a person would call the message: a string itself, or the last words in a list of messages. */
export function messageText(value: Json | undefined): string {
  if (value === undefined) return '';
  if (typeof value === 'string') return value;
  if (!Array.isArray(value) || !value.every((item) => isObject(item) && 'role' in item)) return JSON.stringify(value);
  for (let index = value.length - 1; index >= 0; index--) {
    const { parts, content } = value[index] as Record<string, Json>;
    const text = textOf(parts ?? content);
    if (text) return text;
  }
  return '';
}

function textOf(parts: Json | undefined): string {
  if (!Array.isArray(parts)) return typeof parts === 'string' ? parts : '';
  return parts
    .map((part) => (isObject(part) && part.type === 'text' ? (part.content ?? part.text) : undefined))
    .filter((text) => typeof text === 'string')
    .join('\n');
}
