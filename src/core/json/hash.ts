import type { Json } from './json.js';
import { sha256 } from './sha256.js';

// Looking deeper would go over a nested value again at each level.
const SORTED_DEPTH = 5;

/** RFC 8785: keys in UTF-16 order, and ECMAScript's own spelling of numbers and strings. */
export function canonicalJson(json: Json): string {
  if (typeof json !== 'object' || json === null || isSorted(json, SORTED_DEPTH)) return JSON.stringify(json);
  let text = '';
  if (Array.isArray(json)) {
    for (const item of json) text += text ? `,${canonicalJson(item)}` : canonicalJson(item);
    return `[${text}]`;
  }
  for (const key of Object.keys(json).sort()) {
    text += `${text && ','}${JSON.stringify(key)}:${canonicalJson(json[key] as Json)}`;
  }
  return `{${text}}`;
}

/** Whether all keys are in canonical order already. */
function isSorted(json: Json, depth: number): boolean {
  if (typeof json !== 'object' || json === null) return true;
  if (depth === 0) return false;
  if (Array.isArray(json)) return json.every((item) => isSorted(item, depth - 1));
  let previous = '';
  for (const key in json) {
    if (key < previous || !isSorted(json[key] as Json, depth - 1)) return false;
    previous = key;
  }
  return true;
}

/** A string as its UTF-8 bytes, and anything else as canonical JSON. A `snapshot` of the value bounds the work. */
export function hashJson(json: Json): string {
  return sha256(typeof json === 'string' ? json : canonicalJson(json));
}

export function routeHash(from: string, to: string, reason = ''): string {
  return sha256(`${reason}::${from}::${to}`);
}
