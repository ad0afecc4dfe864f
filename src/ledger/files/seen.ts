import { randomInt } from 'node:crypto';
import type { SpanRecord } from '../../core/events/span-record.js';

// A trace id, a span id and a tag.
const WORDS = 7;
const PAGE_BITS = 14;
const PAGE_MASK = (1 << PAGE_BITS) - 1;

/** An exact set of spans at about 36 bytes each. A `Set` of strings takes four times that, and stops at 2^24. */
export class SeenSpans {
  readonly #pages: Int32Array[] = [];
  readonly #key = new Int32Array(WORDS);
  readonly #seed = randomInt(2 ** 31);
  /** Open addressing; a slot holds an entry's number plus one. */
  #slots = new Uint32Array(1024);
  #size = 0;

  /** Whether this span is new under this tag, which tells apart the things that one span gives. */
  add({ traceId, spanId }: Pick<SpanRecord, 'traceId' | 'spanId'>, tag = 0): boolean {
    const key = this.#key;
    for (let word = 0; word < 4; word++) key[word] = hexWord(traceId, word);
    key[4] = hexWord(spanId, 0);
    key[5] = hexWord(spanId, 1);
    key[6] = tag;
    const slot = this.#slotOf(key, 0);
    if (this.#slots[slot] !== 0) return false;
    if ((this.#size & PAGE_MASK) === 0) this.#pages.push(new Int32Array(WORDS << PAGE_BITS));
    this.#page(this.#size).set(key, offsetOf(this.#size));
    this.#slots[slot] = ++this.#size;
    if (this.#size * 2 > this.#slots.length) this.#grow();
    return true;
  }

  #page(entry: number): Int32Array {
    return this.#pages[entry >>> PAGE_BITS] as Int32Array;
  }

  /** The slot that holds this key, or the empty one where it belongs. */
  #slotOf(words: Int32Array, offset: number): number {
    let hash = this.#seed;
    for (let word = 0; word < WORDS; word++) {
      hash = Math.imul(hash ^ (words[offset + word] as number), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    const mask = this.#slots.length - 1;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const entry = (this.#slots[slot] as number) - 1;
      if (entry < 0) return slot;
      const page = this.#page(entry);
      const start = offsetOf(entry);
      let same = 0;
      while (same < WORDS && page[start + same] === words[offset + same]) same++;
      if (same === WORDS) return slot;
    }
  }

  #grow(): void {
    this.#slots = new Uint32Array(this.#slots.length * 2);
    for (let entry = 0; entry < this.#size; entry++) {
      this.#slots[this.#slotOf(this.#page(entry), offsetOf(entry))] = entry + 1;
    }
  }
}

const offsetOf = (entry: number): number => (entry & PAGE_MASK) * WORDS;

/** Eight hex digits of an id as one integer. */
function hexWord(id: string, word: number): number {
  let value = 0;
  for (let index = word * 8; index < word * 8 + 8; index++) {
    const code = id.charCodeAt(index);
    value = (value << 4) | ((code & 15) + 9 * (code >> 6));
  }
  return value;
}
