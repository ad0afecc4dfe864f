import { isAnyArrayBuffer, isBoxedPrimitive, isMap, isSet } from 'node:util/types';
import type { Json, JsonObject } from './json.js';
import { sha256 } from './sha256.js';
import { Allowance, MAX_DEPTH } from './size.js';

/** Stands for the fields of an object that were past the limit. */
export const CUT_KEY = '…';
/** A copy of a copy that was cut is still not the whole value. */
const CUT_MARK = /^\[Too (large|deep)(: \d+ \w+)?\]$/;
const OPENING_BRACKET = 0x5b;
const MAX_MARK_LENGTH = 40;

export interface Snapshot {
  json: Json;
  /** False if a placeholder stands in for part of the value. */
  whole: boolean;
  /** True if part of the value was past a limit, so that a hash of `json` does not cover it. */
  cut?: boolean;
}

/** Gives a new object to stand in for a class instance, in place of its `toJSON`, or undefined to leave it alone. */
export type Convert = (instance: object) => object | undefined;

interface Walk {
  convert: Convert | undefined;
  ancestors: object[];
  allowance: Allowance;
  whole: boolean;
  cut: boolean;
}

/** Copies any value into plain JSON, as `JSON.stringify` would see it, with placeholders where that would fail. */
export function snapshot(value: unknown, convert?: Convert, allowance = new Allowance()): Snapshot {
  const walk = startWalk(convert, allowance);
  const json = typeof value === 'string' ? copyText(value, walk) : (copyField([value], 0, walk) ?? null);
  return { json, whole: walk.whole, cut: walk.cut };
}

export function toJson(value: unknown): Json {
  return snapshot(value).json;
}

/** Makes JSON, in place, of a plain object that the caller has made for the purpose. False if it had to be cut. */
export function takeOver(own: object, allowance: Allowance): boolean {
  const walk = startWalk(undefined, allowance);
  allowance.takeContainer();
  settle(own, walk);
  return !walk.cut;
}

export function describeBinary(type: string, bytes: Uint8Array): JsonObject {
  return { type, size: bytes.byteLength, hash: sha256(bytes) };
}

function startWalk(convert: Convert | undefined, allowance: Allowance): Walk {
  return { convert, ancestors: [], allowance, whole: true, cut: false };
}

/** Copies only what the object refers to: building an object key by key is the slow part of a snapshot. */
function settle(own: object, walk: Walk): Json {
  const fields = own as JsonObject;
  for (const key in fields) {
    const field = fields[key];
    const json = typeof field === 'string' ? copyText(field, walk) : copyField(fields, key, walk);
    if (json === undefined) delete fields[key];
    else if (json !== field) fields[key] = json;
  }
  return fields;
}

function placeholder(json: Json, walk: Walk): Json {
  walk.whole = false;
  return json;
}

function cutOff(json: Json, walk: Walk): Json {
  walk.cut = true;
  return placeholder(json, walk);
}

/** Text is kept whole or not at all: half a secret, or half of a JSON text, would slip past a redactor. */
function copyText(text: string, walk: Walk): Json {
  if (!walk.allowance.takeText(text)) return cutOff(`[Too large: ${text.length} characters]`, walk);
  return text.length < MAX_MARK_LENGTH && text.charCodeAt(0) === OPENING_BRACKET && CUT_MARK.test(text)
    ? cutOff(text, walk)
    : text;
}

function copyField(holder: object, key: string | number, walk: Walk): Json | undefined {
  const depth = walk.ancestors.length;
  try {
    return copy((holder as Record<string, unknown>)[key], walk);
  } catch {
    return unreadable(depth, walk);
  }
}

function unreadable(depth: number, walk: Walk): Json {
  walk.ancestors.length = depth;
  return placeholder('[Unreadable]', walk);
}

function copy(value: unknown, walk: Walk): Json | undefined {
  walk.allowance.takeValue();
  switch (typeof value) {
    case 'string':
      return copyText(value, walk);
    case 'boolean':
      return value;
    case 'number':
      return Number.isFinite(value) ? value : null;
    case 'bigint':
      return placeholder(copyText(`[BigInt ${value}]`, walk), walk);
    case 'object': {
      if (value === null) return null;
      if (walk.ancestors.includes(value)) return placeholder('[Circular]', walk);
      if (walk.ancestors.length >= MAX_DEPTH) return cutOff('[Too deep]', walk);
      walk.allowance.takeContainer();
      walk.ancestors.push(value);
      const json = copyObject(value, walk);
      walk.ancestors.pop();
      return json;
    }
    default:
      return undefined;
  }
}

function copyObject(value: object, walk: Walk): Json | undefined {
  if (Array.isArray(value)) return copyItems(value, walk);
  const plain = Object.getPrototypeOf(value) === Object.prototype;
  const standIn = plain ? undefined : walk.convert?.(value);
  if (standIn) return settle(standIn, walk);
  const bytes = plain ? undefined : bytesOf(value);
  if (bytes && !walk.allowance.takeBinary(bytes)) return cutOff(`[Too large: ${bytes.byteLength} bytes]`, walk);
  if (bytes) return placeholder(describeBinary(value.constructor.name, bytes), walk);
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === 'function') {
    const converted: unknown = toJSON.call(value);
    if (converted !== value) return copy(converted, walk);
  }
  if (plain) return copyFields(value, walk);
  // JSON.stringify gives {} for these, so different values would look and hash alike.
  if (isMap(value) || isSet(value)) return copyItems([...value], walk);
  if (value instanceof Error) return settle({ name: String(value.name), message: String(value.message) }, walk);
  return isBoxedPrimitive(value) ? copy(value.valueOf(), walk) : copyFields(value, walk);
}

function bytesOf(value: object): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return isAnyArrayBuffer(value) ? new Uint8Array(value) : undefined;
}

function copyItems(items: unknown[], walk: Walk): Json {
  const copied: Json[] = [];
  for (let index = 0; index < items.length; index++) {
    if (walk.allowance.spent) return cutOff([...copied, '[Too large]'], walk);
    copied.push(copyField(items, index, walk) ?? null);
  }
  return copied;
}

function copyFields(fields: object, walk: Walk): Json {
  const depth = walk.ancestors.length;
  let copied: JsonObject = {};
  // V8 reads a field quickly only within the `for…in` that gave its key. `copyField` here adds a fifth to a snapshot.
  for (const key in fields) {
    // biome-ignore lint/suspicious/noPrototypeBuiltins: V8 removes this form of the check, and not `Object.hasOwn`.
    if (!Object.prototype.hasOwnProperty.call(fields, key)) continue;
    if (walk.allowance.spent || !walk.allowance.takeText(key))
      return cutOff({ ...copied, [CUT_KEY]: '[Too large]' }, walk);
    let json: Json | undefined;
    try {
      json = copy((fields as JsonObject)[key], walk);
    } catch {
      json = unreadable(depth, walk);
    }
    if (json === undefined) continue;
    // Assigning to this key would set the prototype; a computed key defines a field.
    if (key === '__proto__') copied = { ...copied, [key]: json };
    else copied[key] = json;
  }
  return copied;
}
