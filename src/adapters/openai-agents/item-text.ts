import type { Item } from '../../core/genai/formats/responses-items.js';

/** The last message of a reply; empty if it has none. */
export const replyText = (items: readonly Item[]): string => lastText(items, 'assistant');

export const lastUserText = (items: readonly Item[]): string => lastText(items, 'user');

function lastText(items: readonly Item[], role: string): string {
  const content = items.findLast((item) => item.role === role)?.content;
  if (!Array.isArray(content)) return typeof content === 'string' ? content : '';
  return content.map((part: Item) => (typeof part?.text === 'string' ? part.text : '')).join('');
}
