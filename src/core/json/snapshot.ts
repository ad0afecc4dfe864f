import { isAnyArrayBuffer, isBoxedPrimitive, isMap, isSet } from 'node:util/types';
import type { Json, JsonObject } from './json.js';
import { sha256 } from './sha256.js';

export const MAX_DEPTH = 500;
// Shared references can make a small object exponentially large as JSON.
export const MAX_VALUES = 2_000_000;

export interface Snapshot {
  json: Json;
  /** False if a placeholder stands in for part of the value. */
  whole: boolean;
}

/** Gives a new object to stand in for a class instance, in place of its `toJSON`, or undefined to leave it alone. */
export type Convert = (instance: object) => object | undefined;

interface Walk {
  convert: Convert | undefined;
  ancestors: object[];
  valuesLeft: number;
  whole: boolean;
}

/** Copies any value into plain JSON, as `JSON.stringify` would see it, with placeholders where that would fail. */
export function snapshot(value: unknown, convert?: Convert): Snapshot {
  if (typeof value === 'string') return { json: value, whole: true };
  const walk = startWalk(convert);
  const json = copyField([value], 0, walk) ?? null;
  return { json, whole: walk.whole };
}

export function toJson(value: unknown): Json {
  return snapshot(value).json;
}

/** Makes JSON, in place, of a plain object that the caller has made for the purpose. */
export function takeOver(own: object): void {
  settle(own, startWalk());
}

export function describeBinary(type: string, bytes: Uint8Array): JsonObject {
  return { type, size: bytes.byteLength, hash: sha256(bytes) };
}

function startWalk(convert?: Convert): Walk {
  return { convert, ancestors: [], valuesLeft: MAX_VALUES, whole: true };
}

/** Copies only what the object refers to: building an object key by key is the slow part of a snapshot. */
function settle(own: object, walk: Walk): Json {
  const fields = own as JsonObject;
  for (const key in fields) {
    if (typeof fields[key] === 'string') continue;
    const json = copyField(fields, key, walk);
    if (json === undefined) delete fields[key];
    else fields[key] = json;
  }
  return fields;
}

function placeholder(json: Json, walk: Walk): Json {
  walk.whole = false;
  return json;
}

function copyField(holder: object, key: string | number, walk: Walk): Json | undefined {
  const depth = walk.ancestors.length;
  try {
    return copy((holder as Record<string, unknown>)[key], walk);
  } catch {
    walk.ancestors.length = depth;
    return placeholder('[Unreadable]', walk);
  }
}

function copy(value: unknown, walk: Walk): Json | undefined {
  walk.valuesLeft--;
  switch (typeof value) {
    case 'string':
    case 'boolean':
      return value;
    case 'number':
      return Number.isFinite(value) ? value : null;
    case 'bigint':
      return placeholder(`[BigInt ${value}]`, walk);
    case 'object': {
      if (value === null) return null;
      if (walk.ancestors.includes(value)) return placeholder('[Circular]', walk);
      if (walk.ancestors.length >= MAX_DEPTH) return placeholder('[Too deep]', walk);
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
  if (bytes) return placeholder(describeBinary(value.constructor.name, bytes), walk);
  const { toJSON } = value as { toJSON?: unknown };
  if (typeof toJSON === 'function') {
    const converted: unknown = toJSON.call(value);
    if (converted !== value) return copy(converted, walk);
  }
  if (plain) return copyFields(value, walk);
  // JSON.stringify gives {} for these, so different values would look and hash alike.
  if (isMap(value) || isSet(value)) return copyItems([...value], walk);
  if (value instanceof Error) return { name: String(value.name), message: String(value.message) };
  return isBoxedPrimitive(value) ? copy(value.valueOf(), walk) : copyFields(value, walk);
}

function bytesOf(value: object): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  return isAnyArrayBuffer(value) ? new Uint8Array(value) : undefined;
}

function copyItems(items: unknown[], walk: Walk): Json {
  const copied: Json[] = [];
  for (let index = 0; index < items.length; index++) {
    if (walk.valuesLeft < 0) return placeholder([...copied, '[Too large]'], walk);
    copied.push(copyField(items, index, walk) ?? null);
  }
  return copied;
}

function copyFields(fields: object, walk: Walk): Json {
  let copied: JsonObject = {};
  for (const key of Object.keys(fields)) {
    if (walk.valuesLeft < 0) return placeholder({ ...copied, '…': '[Too large]' }, walk);
    const json = copyField(fields, key, walk);
    if (json === undefined) continue;
    // Assigning to this key would set the prototype; a computed key defines a field.
    if (key === '__proto__') copied = { ...copied, [key]: json };
    else copied[key] = json;
  }
  return copied;
}
