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

/**
 * A WeakMap for short-lived keys, kept in a private field of each key. V8's minor collections keep a WeakMap's values
 * alive, so every finished run would be copied into the old heap.
 */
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
