import { isObject, type Json, type JsonObject } from '../../../core/json/json.js';
import { Allowance, MAX_DEPTH } from '../../../core/json/size.js';
import { snapshot } from '../../../core/json/snapshot.js';
import { reportToAll } from '../../../tracer/runtime/problems.js';

/** The copies made here. `Object.isFrozen` would not do: it says nothing of what lies deeper. */
const deeplyFrozen = new WeakSet<object>();
const NOT_PLAIN_JSON = Symbol('not plain JSON');
// The state is the application's own, so its text is never cut here. Copies share their strings.
const MAX_VALUES = 2_000_000;
// Past this many values, an object that stands in many places is copied once. Tracking all would slow every commit.
const UNTRACKED_VALUES = 100_000;

interface Walk {
  ancestors: object[];
  valuesLeft: number;
  copies?: Map<object, Json>;
}

/** A deeply frozen JSON copy of `value`, made of `previous`'s own subtrees wherever the two are equal. */
export function freezeLike(value: unknown, previous?: Json): Json {
  try {
    return copy(value, previous, { ancestors: [], valuesLeft: MAX_VALUES }) ?? null;
  } catch {
    // Dates, cycles, throwing getters and the like: the state becomes what `hashContext` makes of them.
    const { json, whole } = snapshot(value, undefined, new Allowance({ countsText: false }));
    if (!whole) reportToAll('content_shortened', 'Part of a state is not JSON, so a placeholder stands in for it');
    return copy(json, previous, { ancestors: [], valuesLeft: Number.POSITIVE_INFINITY }) ?? null;
  }
}

function copy(value: unknown, previous: Json | undefined, walk: Walk): Json | undefined {
  if (value === previous) return previous;
  if (--walk.valuesLeft < 0) throw NOT_PLAIN_JSON;
  if (value === undefined || value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  if (typeof value !== 'object') throw NOT_PLAIN_JSON;
  if (deeplyFrozen.has(value)) return value as Json;
  if (walk.valuesLeft < MAX_VALUES - UNTRACKED_VALUES) walk.copies ??= new Map();
  const known = walk.copies?.get(value);
  if (known) return known;
  if (Array.isArray(value) && value.length > MAX_VALUES) throw NOT_PLAIN_JSON;
  if (walk.ancestors.length >= MAX_DEPTH || walk.ancestors.includes(value)) throw NOT_PLAIN_JSON;
  walk.ancestors.push(value);
  const copied = Array.isArray(value) ? copyItems(value, previous, walk) : copyFields(value, previous, walk);
  walk.ancestors.pop();
  if (copied !== previous) deeplyFrozen.add(Object.freeze(copied));
  walk.copies?.set(value, copied);
  return copied;
}

function copyItems(items: unknown[], previous: Json | undefined, walk: Walk): Json[] {
  const old = Array.isArray(previous) ? previous : [];
  // Node reads a frozen array's items several times more slowly than it copies them all.
  const oldItems = [...old];
  const copied = [...items] as Json[];
  let same = old === previous && old.length === copied.length;
  for (let index = 0; index < copied.length; index++) {
    const before = oldItems[index];
    if (copied[index] === before && before !== undefined) continue;
    copied[index] = copy(copied[index], before, walk) ?? null;
    same &&= copied[index] === before;
  }
  return same ? old : copied;
}

function copyFields(fields: object, previous: Json | undefined, walk: Walk): JsonObject {
  if (Object.getPrototypeOf(fields) !== Object.prototype) throw NOT_PLAIN_JSON;
  const old = isObject(previous) ? previous : {};
  let copied: JsonObject = {};
  let same = old === previous;
  let count = 0;
  for (const key of Object.keys(fields)) {
    const before = Object.hasOwn(old, key) ? old[key] : undefined;
    const field = copy((fields as JsonObject)[key], before, walk);
    if (field === undefined) continue;
    // Assigning to this key would set the prototype; a computed key defines a field.
    if (key === '__proto__') copied = { ...copied, [key]: field };
    else copied[key] = field;
    same &&= field === before;
    count++;
  }
  return same && count === Object.keys(old).length ? old : copied;
}
