import { isObject, type Json, type JsonObject, mapChildren, parseOrKeep, sameJson } from './json.js';
import { MAX_DEPTH, MAX_SIZE } from './size.js';

/** A string, with its colon if it is a key, or a number. Only for text that is known to be JSON. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|-?\d[\d.eE+-]*/g;
const LONG_NUMBER = /(?:^|[:,[])\s*-?\d(?:[\d.]{15}|[\d.]*[eE][+-]?\d{3})/;
const OPENS_JSON = /^\s*["[{]/;

/** A value in which JSON text, at any depth, has been parsed. */
export interface Opened {
  value: Json;
  /** Turns an edited `value` back into text in the same places. Text that was not edited is as it was. */
  close(edited: Json): Json;
}

/** Parses JSON text, unless that would round a number: an audit must not see a rounded id. */
export function parseExactly(text: string): Json {
  const parsed = text.length > MAX_SIZE ? text : parseOrKeep(text);
  return typeof parsed === 'string' || quoteLongNumbers(text) === text ? parsed : text;
}

/** A number that a double cannot hold is opened as a string of its digits, and closed as the number that it was. */
export function openJsonText(json: Json): Opened {
  return open(json, 0, { count: 0 }) ?? { value: json, close: (edited) => edited };
}

/** Undefined if the value holds no JSON text. `hidden` counts the places where the opened value shows less than it. */
function open(json: Json, depth: number, hidden: { count: number }): Opened | undefined {
  if (typeof json === 'string' ? !OPENS_JSON.test(json) : typeof json !== 'object' || json === null) return undefined;
  if (depth >= MAX_DEPTH) {
    hidden.count++;
    return { value: '[Too deep]', close: (edited) => edited };
  }
  if (typeof json === 'string') return openText(json, depth, hidden);
  let children: Map<string, Opened> | undefined;
  const value = mapChildren(json, (child, key) => {
    const opened = open(child, depth + 1, hidden);
    if (!opened) return child;
    children ??= new Map();
    children.set(key, opened);
    return opened.value;
  });
  const closeChild = (child: Json, key: string): Json => children?.get(key)?.close(child) ?? child;
  return children && { value, close: (edited) => mapChildren(edited, closeChild) };
}

function openText(text: string, depth: number, hidden: { count: number }): Opened | undefined {
  const rounded = parseOrKeep(text);
  if (rounded === text) return undefined;
  const quoted = quoteLongNumbers(text);
  const exact: Json = quoted === text ? rounded : JSON.parse(quoted);
  const hiddenBefore = hidden.count;
  const inner = open(exact, depth + 1, hidden);
  // Parsing keeps only the last of a repeated key.
  if (hidden.count === hiddenBefore && countKeys(text) !== countKeys(JSON.stringify(exact))) hidden.count++;
  const showsAll = hidden.count === hiddenBefore;
  const value = inner ? inner.value : exact;
  return {
    value,
    close(edited) {
      if (showsAll && sameJson(edited, value)) return text;
      if (typeof edited === 'string' && typeof exact !== 'string') return edited;
      return write(inner ? inner.close(edited) : edited, exact, rounded);
    },
  };
}

/** `JSON.stringify`, but a long number that is still in its place loses its quotes. */
function write(json: Json, exact: Json | undefined, rounded: Json | undefined): string {
  if (exact === rounded || exact === undefined) return JSON.stringify(json);
  if (typeof rounded === 'number' && json === exact) return String(json);
  const child = (value: Json, key: string | number): string =>
    write(value, (exact as JsonObject | null)?.[key], (rounded as JsonObject | null)?.[key]);
  if (Array.isArray(json)) return `[${json.map(child).join(',')}]`;
  if (!isObject(json)) return JSON.stringify(json);
  const fields = Object.entries(json).map(([key, value]) => `${JSON.stringify(key)}:${child(value, key)}`);
  return `{${fields.join(',')}}`;
}

function quoteLongNumbers(text: string): string {
  if (!LONG_NUMBER.test(text)) return text;
  return text.replace(TOKEN, (token) =>
    token.startsWith('"') || significantDigits(token) === significantDigits(String(Number(token)))
      ? token
      : `"${token}"`,
  );
}

function significantDigits(number: string): string | undefined {
  return /[1-9](?:\d*[1-9])?/.exec(number.replace(/\.|e.*/gi, ''))?.[0];
}

function countKeys(text: string): number {
  let count = 0;
  for (const [, colon] of text.matchAll(TOKEN)) if (colon) count++;
  return count;
}
