// Ways to index a run's objects that let them die young. Left to WeakMap and Map, every finished run is copied into
// V8's old heap, with its prompts. That adds 6% to our CPU on small OpenAI Agents runs, and 10 to 20% on large ones.

export interface SideTable<Key extends object, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value | undefined): void;
}

class Adopter {
  constructor(key: object) {
    // biome-ignore lint/correctness/noConstructorReturn: this is what puts a subclass's private field on the key
    return key;
  }
}

/** A WeakMap kept in a private field of each key: minor collections keep a real one's values alive. */
export function sideTable<Key extends object, Value>(): SideTable<Key, Value> {
  class Entry extends Adopter {
    #value: Value | undefined;

    static get(key: Key): Value | undefined {
      return #value in key ? key.#value : undefined;
    }

    static set(key: Key, value: Value | undefined): void {
      (#value in key ? key : new Entry(key)).#value = value;
    }
  }
  return Entry;
}

/** A new map in place of an emptied one, whose discarded tables still point to what it held. */
export function renewed<Key, Value>(map: Map<Key, Value>): Map<Key, Value> {
  return map.size === 0 ? new Map() : map;
}
