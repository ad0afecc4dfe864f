import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { type Batch, readData } from './entries.js';
import { digestOf, HASH_BYTES } from './merkle.js';
import { replacementsIn } from './rewrites.js';
import { unpackCalls } from './sealed-call.js';
import { type Part, slotCount } from './sealed-day.js';
import type { SealedDays } from './sealed-days.js';

// What is known of a slot: its leaf, that its span is in the input, that a note accounts for it, that it lost content.
const [KNOWN, SEEN, EXCUSED, REPLACED] = [1, 2, 4, 8];

export type Sighting = 'first' | 'repeat' | 'changed' | 'unsealed';

export interface BatchResult {
  batch: Batch;
  /** Spans that are there as they were sealed, or as a note says that they became. */
  found: number;
  removed: number;
  missing: number;
  /** The spans or the calls do not give the digests that were signed. */
  forged: boolean;
}

/** Compares the spans of one day, in any order, with its seals. */
export class DayCheck {
  /** Notes whose data is not what was signed. */
  brokenNotes = 0;
  readonly #parts: readonly Part[];
  readonly #leaves: Buffer;
  readonly #states: Uint8Array;
  /** Pairs of an old slot and its successor, in the log's order. */
  readonly #successions: number[] = [];

  constructor(
    private readonly days: SealedDays,
    private readonly day: number,
  ) {
    this.#parts = days.parts.get(day) ?? [];
    this.#states = new Uint8Array(slotCount(this.#parts));
    this.#leaves = Buffer.alloc(this.#states.length * HASH_BYTES);
    for (const part of this.#parts) this.#readNote(part);
  }

  see(span: OtlpSpan): Sighting {
    let sighting: Sighting | undefined;
    const hasSlot = this.days.slotsOf(this.day).match(span, (slot, leaf) => {
      if (!this.#learn(slot, leaf)) return true;
      // The first sighting has marked every slot that this copy fits.
      if (this.#has(slot, SEEN)) sighting ??= 'repeat';
      else sighting = 'first';
      this.#mark(slot, SEEN);
      return sighting === 'first';
    });
    return sighting ?? (hasSlot ? 'changed' : 'unsealed');
  }

  /** `keepsCalls` is false for a batch whose tenant has been erased since. */
  *results(keepsCalls: (part: Part) => boolean): Generator<BatchResult> {
    for (let at = this.#successions.length - 2; at >= 0; at -= 2) {
      const [old, successor] = this.#successions.slice(at, at + 2) as [number, number];
      if (this.#has(successor, SEEN | REPLACED)) this.#mark(old, REPLACED);
      else if (this.#has(successor, EXCUSED)) this.#mark(old, EXCUSED);
    }
    for (const part of this.#parts) {
      const { entry: batch, firstSlot, expired } = part;
      if (batch.type !== 'batch') continue;
      const result = { batch, found: 0, removed: 0, missing: 0, forged: false };
      for (let slot = firstSlot; slot < firstSlot + batch.spans; slot++) {
        if (expired) result.removed++;
        else result[this.#has(slot, SEEN | REPLACED) ? 'found' : this.#has(slot, EXCUSED) ? 'removed' : 'missing']++;
      }
      if (!expired && result.missing === 0) result.forged = !this.#isAsSigned(part, batch, keepsCalls(part));
      yield result;
    }
  }

  #isAsSigned(part: Part, batch: Batch, keepsCalls: boolean): boolean {
    const leaves = this.#leaves.subarray(part.firstSlot * HASH_BYTES, (part.firstSlot + batch.spans) * HASH_BYTES);
    if (digestOf(leaves).toString('base64') !== batch.digest) return false;
    return !keepsCalls || !batch.calls || unpackCalls(batch, readData(this.days.folder, part)) !== undefined;
  }

  #readNote(part: Part): void {
    if (part.entry.type !== 'rewrite' || part.expired) return;
    const replacements = replacementsIn(part.entry, readData(this.days.folder, part));
    if (!replacements) this.brokenNotes++;
    for (const [index, { oldSlot, oldLeaf, newLeaf }] of (replacements ?? []).entries()) {
      // A note about a span that was not the sealed one excuses nothing.
      if (!this.#learn(oldSlot, oldLeaf)) this.brokenNotes++;
      if (!newLeaf) this.#mark(oldSlot, EXCUSED);
      else {
        this.#learn(part.firstSlot + index, newLeaf);
        this.#successions.push(oldSlot, part.firstSlot + index);
      }
    }
  }

  /** Whether the slot's leaf is this one, which it becomes if it had none. */
  #learn(slot: number, leaf: Buffer): boolean {
    const at = slot * HASH_BYTES;
    if (this.#has(slot, KNOWN)) return leaf.compare(this.#leaves, at, at + HASH_BYTES) === 0;
    this.#leaves.set(leaf, at);
    this.#mark(slot, KNOWN);
    return true;
  }

  #has(slot: number, states: number): boolean {
    return ((this.#states[slot] as number) & states) !== 0;
  }

  #mark(slot: number, state: number): void {
    this.#states[slot] = (this.#states[slot] as number) | state;
  }
}
