/** 64 bits that stand for some text. */
export type Key = [high: number, low: number];

/** Quick and not cryptographic. Slots store it, so it must never change. */
export function keyOf(first: string, second = ''): Key {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (const text of [first, second]) {
    for (let at = 0; at < text.length; at++) {
      high = Math.imul(high ^ text.charCodeAt(at), 0x85ebca6b);
      high ^= high >>> 15;
      low = Math.imul(low + high, 0xc2b2ae35);
      low ^= low >>> 13;
    }
  }
  return [high | 0, low | 0];
}

const PAGE_BITS = 12;
const [HIGH, LOW, NEXT, FIELDS] = [0, 1, 2, 3];

/** Rows of whole numbers, found by a key that several may share. A `Map` of a million spans takes five times the memory. */
export class IdTable {
  size = 0;
  readonly #width: number;
  readonly #pages: Int32Array[] = [];
  /** Each holds the number of its last row plus one, as a row's `NEXT` does of the one before. */
  #buckets = new Int32Array(256);

  constructor(fields = 0) {
    this.#width = FIELDS + fields;
  }

  /** Rows are numbered from 0, and their fields start as 0. */
  add([high, low]: Key): number {
    const row = this.size++;
    if (row >>> PAGE_BITS === this.#pages.length) this.#pages.push(new Int32Array(this.#width << PAGE_BITS));
    this.#write(row, HIGH, high);
    this.#write(row, LOW, low);
    if (this.size <= this.#buckets.length) this.#link(row);
    else {
      this.#buckets = new Int32Array(2 * this.#buckets.length);
      for (let each = 0; each < this.size; each++) this.#link(each);
    }
    return row;
  }

  /** The last row with this key, or the last before the row `after`. -1 if there is none. */
  find([high, low]: Key, after?: number): number {
    const start = after === undefined ? this.#buckets[low & (this.#buckets.length - 1)] : this.#read(after, NEXT);
    let row = (start as number) - 1;
    while (row >= 0 && (this.#read(row, LOW) !== low || this.#read(row, HIGH) !== high))
      row = this.#read(row, NEXT) - 1;
    return row;
  }

  get(row: number, field: number): number {
    return this.#read(row, FIELDS + field);
  }

  set(row: number, field: number, value: number): void {
    this.#write(row, FIELDS + field, value);
  }

  #link(row: number): void {
    const bucket = this.#read(row, LOW) & (this.#buckets.length - 1);
    this.#write(row, NEXT, this.#buckets[bucket] as number);
    this.#buckets[bucket] = row + 1;
  }

  #read(row: number, word: number): number {
    return (this.#pages[row >>> PAGE_BITS] as Int32Array)[this.#offsetOf(row) + word] as number;
  }

  #write(row: number, word: number, value: number): void {
    (this.#pages[row >>> PAGE_BITS] as Int32Array)[this.#offsetOf(row) + word] = value;
  }

  #offsetOf(row: number): number {
    return (row & ((1 << PAGE_BITS) - 1)) * this.#width;
  }
}
