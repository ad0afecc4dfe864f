export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const MAY_BE_JSON = /^\s*([[{"]|(-?\d[\d.eE+-]*|true|false|null)\s*$)/;

/** Content attributes hold JSON text; anything else in one is taken as plain text. */
export function parseOrKeep(text: string): Json {
  // A failed parse costs as much as recording a span, so prose is not tried.
  if (!MAY_BE_JSON.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Drops the undefined fields, so that an object equals its own JSON. */
export function defined(fields: Record<string, unknown>): JsonObject {
  const object: JsonObject = {};
  for (const key in fields) if (fields[key] !== undefined) object[key] = fields[key] as Json;
  return object;
}

/** Replaces each item or field of a container. Returns the same value if none changes. */
export function mapChildren(json: Json, replace: (child: Json, key: string) => Json): Json {
  if (typeof json !== 'object' || json === null) return json;
  let copy: JsonObject | undefined;
  for (const key of Object.keys(json)) {
    const child = (json as JsonObject)[key] as Json;
    const replaced = replace(child, key);
    if (replaced === child) continue;
    copy ??= (Array.isArray(json) ? [...json] : { ...json }) as JsonObject;
    copy[key] = replaced;
  }
  return copy ?? json;
}

/** Whether a live value still equals a snapshot. It is quick on long strings that the two share. */
export function sameJson(value: unknown, snapshot: Json | undefined): boolean {
  if (value === snapshot) return true;
  if (typeof value !== 'object' || typeof snapshot !== 'object' || value === null || snapshot === null) return false;
  if (Array.isArray(snapshot)) {
    if (!Array.isArray(value) || value.length !== snapshot.length) return false;
    for (let index = 0; index < snapshot.length; index++) if (!sameJson(value[index], snapshot[index])) return false;
    return true;
  }
  if (Object.getPrototypeOf(value) !== Object.prototype) return false;
  let unmatched = 0;
  for (const key in value) {
    const field = (value as Record<string, unknown>)[key];
    if (field === undefined) continue;
    if (!sameJson(field, snapshot[key])) return false;
    unmatched++;
  }
  for (const _ in snapshot) unmatched--;
  return unmatched === 0;
}
