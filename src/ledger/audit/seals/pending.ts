import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { DAY_MILLIS, dayOf } from './entries.js';
import { fillSlot, ownTenantOf, SLOT_BYTES } from './leaf.js';
import type { NewEntry } from './log-writer.js';
import { digestOf, HASH_BYTES } from './merkle.js';
import { packCalls, sealedCallOf } from './sealed-call.js';
import { dayNumberOf } from './sealed-days.js';
import type { TenantNames } from './tenant-names.js';

const MAX_SPANS = 100_000;

/** One tenant's spans of one day. A span's slot and leaf are at the same index. */
class Group {
  size = 0;
  slots = Buffer.allocUnsafe(4 * SLOT_BYTES);
  leaves = Buffer.allocUnsafe(4 * HASH_BYTES);
  calls = '';

  add(span: OtlpSpan): void {
    if (this.size * SLOT_BYTES === this.slots.length) {
      this.slots = Buffer.concat([this.slots], 2 * this.slots.length);
      this.leaves = Buffer.concat([this.leaves], 2 * this.leaves.length);
    }
    this.leaves.set(fillSlot(span, this.slots, this.size * SLOT_BYTES), this.size * HASH_BYTES);
    this.size++;
  }
}

/** Spans that are in the record and wait for the next seal. */
export class Pending {
  size = 0;
  readonly #groups = new Map<string | undefined, Map<number, Group>>();

  get isFull(): boolean {
    return this.size >= MAX_SPANS;
  }

  /** Takes a span as it was read, before anything has normalised it. */
  add(span: OtlpSpan): void {
    const [org, day] = [ownTenantOf(span), dayNumberOf(span)];
    const days = this.#groups.get(org) ?? new Map<number, Group>();
    const group = days.get(day) ?? new Group();
    if (group.size === 0) this.#groups.set(org, days.set(day, group));
    group.add(span);
    const call = org !== undefined && sealedCallOf(span);
    if (call) group.calls += `${JSON.stringify(call)}\n`;
    this.size++;
  }

  batches(names: TenantNames): NewEntry[] {
    return [...this.#groups].flatMap(([org, days]) =>
      Array.from(days, ([day, { size, slots, leaves, calls }]): NewEntry => {
        const data = slots.subarray(0, size * SLOT_BYTES);
        return {
          entry: {
            type: 'batch',
            tenant: names.idOf(org),
            day: dayOf(day * DAY_MILLIS),
            spans: size,
            digest: digestOf(leaves.subarray(0, size * HASH_BYTES)).toString('base64'),
            calls: calls ? digestOf(calls).toString('base64') : undefined,
          },
          data: calls ? Buffer.concat([data, packCalls(calls)]) : data,
        };
      }),
    );
  }
}
