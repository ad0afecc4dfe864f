import { type Json, mapChildren } from '../json/json.js';

const MIN_STRING_LENGTH = 64;

export function fits(text: string, maxBytes: number): boolean {
  return text.length * 3 <= maxBytes || (text.length <= maxBytes && Buffer.byteLength(text) <= maxBytes);
}

/** JSON text within the limit that keeps as much of the value's shape as it can, and says where it was cut. */
export function shorten(json: Json, maxBytes: number): string {
  // Long strings go first and lists lose their middles only after that, so a history keeps its turns.
  let maxLength = Math.floor(maxBytes * 0.9);
  let maxItems = Math.max(2, Math.floor(maxBytes / 8));
  while (maxItems >= 2) {
    const budget = { left: maxBytes };
    const text = JSON.stringify(cut(json, maxLength, maxItems, budget));
    if (budget.left >= 0 && fits(text, maxBytes)) return text;
    if (maxLength > MIN_STRING_LENGTH) maxLength >>= 1;
    else maxItems >>= 1;
  }
  return maxBytes >= 13 ? '"[shortened]"' : '""';
}

/** JSON text that another processor has shortened cannot be parsed, so a redactor would not know its fields. */
export function withoutCutJsonText(json: Json): Json {
  if (typeof json !== 'string') return mapChildren(json, withoutCutJsonText);
  return json.endsWith(' characters]') && /^\s*[[{].*…\[shortened from/s.test(json) ? '[shortened]' : json;
}

/** Gives up as soon as the budget is spent, so that each attempt costs no more than the limit. */
function cut(json: Json, maxLength: number, maxItems: number, budget: { left: number }): Json {
  budget.left -= typeof json === 'string' ? Math.min(json.length, maxLength) + 3 : 2;
  if (budget.left < 0) return null;
  if (typeof json === 'string') {
    if (json.length <= maxLength) return json;
    return `${json.slice(0, maxLength).toWellFormed()}…[shortened from ${json.length} characters]`;
  }
  if (typeof json !== 'object' || json === null) return json;
  const next = (item: Json): Json => cut(item, maxLength, maxItems, budget);
  if (Array.isArray(json)) {
    if (json.length <= maxItems) return json.map(next);
    const half = maxItems >> 1;
    const note = `[shortened: ${json.length - 2 * half} items left out]`;
    return [...json.slice(0, half).map(next), note, ...json.slice(-half).map(next)];
  }
  const keys = Object.keys(json);
  const fields = keys.slice(0, maxItems).map((key) => [key, next(json[key] as Json)]);
  if (keys.length > maxItems) fields.push(['…', `[shortened: ${keys.length - maxItems} fields left out]`]);
  return Object.fromEntries(fields);
}
