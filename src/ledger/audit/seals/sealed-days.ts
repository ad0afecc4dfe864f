import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { endedOf } from '../../store/outline.js';
import { DAY_MILLIS, type Logged } from './entries.js';
import { type Part, SealedDay, slotCount } from './sealed-day.js';

export const dayNumberOf = (span: OtlpSpan): number => Math.floor(endedOf(span) / DAY_MILLIS);

/** What the log says of each day, by the day's number. A day's slots are read when they are first needed. */
export class SealedDays {
  readonly parts = new Map<number, Part[]>();
  readonly #loaded = new Map<number, SealedDay>();

  constructor(readonly folder: string) {}

  /** Takes the log's entries in their order. */
  add({ entry, place }: Logged): void {
    if (entry.type === 'expiry') {
      for (const [day, parts] of this.parts) {
        if (day * DAY_MILLIS >= Date.parse(entry.before) || parts.at(-1)?.expired) continue;
        for (const part of parts) part.expired = true;
      }
    } else if ('day' in entry) {
      const day = Date.parse(entry.day) / DAY_MILLIS;
      const parts = this.parts.get(day) ?? [];
      this.parts.set(day, parts);
      parts.push({ entry, place, firstSlot: slotCount(parts), expired: false });
    }
  }

  slotsOf(day: number): SealedDay {
    if (!this.#loaded.has(day)) this.#loaded.set(day, new SealedDay(this.folder, this.parts.get(day) ?? []));
    return this.#loaded.get(day) as SealedDay;
  }

  /** Frees the slots. */
  unload(): void {
    this.#loaded.clear();
  }
}
