import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { IdTable, keyOf } from '../id-table.js';
import { type Batch, type Logged, type Rewrite, readData } from './entries.js';
import { fitsSlot, keyInSlot, leafOf, SLOT_BYTES, spanText } from './leaf.js';

/** A batch or a rewrite. Its data starts with one slot for each span, and a day's slots are numbered in the log's order. */
export interface Part extends Logged<Batch | Rewrite> {
  firstSlot: number;
  /** Retention may have removed its spans and its data. */
  expired?: boolean;
}

/** The slots of one day, by which a span finds its salt. */
export class SealedDay {
  readonly #slots: Buffer;
  readonly #table = new IdTable(1);

  constructor(folder: string, parts: readonly Part[]) {
    this.#slots = Buffer.alloc(slotCount(parts) * SLOT_BYTES);
    for (const part of parts) {
      const { firstSlot, entry } = part;
      readData(folder, part)?.copy(this.#slots, firstSlot * SLOT_BYTES, 0, entry.spans * SLOT_BYTES);
      for (let slot = firstSlot; slot < firstSlot + entry.spans; slot++) {
        const key = keyInSlot(this.#slots, slot * SLOT_BYTES);
        const isWiped = key[0] === 0 && key[1] === 0;
        if (!isWiped) this.#table.set(this.#table.add(key), 0, slot);
      }
    }
  }

  /** Calls `onMatch` for each slot that this copy of a span fits, until that gives false. Tells if any copy has a slot. */
  match(span: OtlpSpan, onMatch: (slot: number, leaf: Buffer) => boolean): boolean {
    const key = keyOf(span.traceId, span.spanId);
    let row = this.#table.find(key);
    if (row < 0) return false;
    const text = spanText(span);
    for (; row >= 0; row = this.#table.find(key, row)) {
      const slot = this.#table.get(row, 0);
      const leaf = leafOf(text, this.#slots, slot * SLOT_BYTES);
      if (fitsSlot(leaf, this.#slots, slot * SLOT_BYTES) && !onMatch(slot, leaf)) break;
    }
    return true;
  }
}

export function slotCount(parts: readonly Part[]): number {
  const last = parts.at(-1);
  return last ? last.firstSlot + last.entry.spans : 0;
}

export function partOfSlot(parts: readonly Part[], slot: number): Part {
  let [low, high] = [0, parts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((parts[middle] as Part).firstSlot <= slot) low = middle;
    else high = middle - 1;
  }
  return parts[low] as Part;
}
