// A rewrite's data has the slot of each new span, all zeros if there is none, and then one record for each.
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import type { Rewrite } from './entries.js';
import { fillSlot, SLOT_BYTES } from './leaf.js';
import type { NewEntry } from './log-writer.js';
import { digestOf, HASH_BYTES } from './merkle.js';

const NUMBER_BYTES = 6;
const RECORD_BYTES = NUMBER_BYTES + 2 * HASH_BYTES;
const NO_LEAF = Buffer.alloc(HASH_BYTES);

export interface Replacement {
  oldSlot: number;
  /** It stands in for the old span in the digest of its batch. */
  oldLeaf: Buffer;
  /** Absent if the span was removed. */
  newLeaf?: Buffer;
}

/** Gathers the replacements of one day. */
export class RewriteBuilder {
  #size = 0;
  #slots = Buffer.alloc(16 * SLOT_BYTES);
  #records = Buffer.alloc(16 * RECORD_BYTES);

  add(oldSlot: number, oldLeaf: Buffer, span: OtlpSpan | undefined): void {
    if (this.#size * SLOT_BYTES === this.#slots.length) {
      this.#slots = Buffer.concat([this.#slots], 2 * this.#slots.length);
      this.#records = Buffer.concat([this.#records], 2 * this.#records.length);
    }
    const at = this.#records.writeUIntBE(oldSlot, this.#size * RECORD_BYTES, NUMBER_BYTES);
    this.#records.set(oldLeaf, at);
    if (span) this.#records.set(fillSlot(span, this.#slots, this.#size * SLOT_BYTES), at + HASH_BYTES);
    this.#size++;
  }

  toEntry(job: string, day: string): NewEntry {
    const records = this.#records.subarray(0, this.#size * RECORD_BYTES);
    return {
      entry: { type: 'rewrite', job, day, spans: this.#size, digest: digestOf(records).toString('base64') },
      data: Buffer.concat([this.#slots.subarray(0, this.#size * SLOT_BYTES), records]),
    };
  }
}

/** Undefined if they are not those that were sealed. */
export function replacementsIn({ spans, digest }: Rewrite, data: Buffer | undefined): Replacement[] | undefined {
  const records = data?.subarray(spans * SLOT_BYTES);
  if (!records || digestOf(records).toString('base64') !== digest) return undefined;
  return Array.from({ length: spans }, (_, index) => {
    const at = index * RECORD_BYTES + NUMBER_BYTES;
    const newLeaf = records.subarray(at + HASH_BYTES, at + 2 * HASH_BYTES);
    return {
      oldSlot: records.readUIntBE(at - NUMBER_BYTES, NUMBER_BYTES),
      oldLeaf: records.subarray(at, at + HASH_BYTES),
      newLeaf: newLeaf.equals(NO_LEAF) ? undefined : newLeaf,
    };
  });
}
