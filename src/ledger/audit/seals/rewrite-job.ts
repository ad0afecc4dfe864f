import { closeSync, existsSync, fsyncSync, openSync, writeSync } from 'node:fs';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import type { SpanEdit, SpanJson } from '../../files/edit-spans.js';
import { readRequest } from '../../files/request.js';
import { rewriteFile } from '../../files/rewrite.js';
import { DAY_MILLIS, dayOf, dayPathOf, readData } from './entries.js';
import { SLOT_BYTES } from './leaf.js';
import type { LogWriter, NewEntry } from './log-writer.js';
import { RewriteBuilder, replacementsIn } from './rewrites.js';
import { type Part, partOfSlot } from './sealed-day.js';
import { dayNumberOf, SealedDays } from './sealed-days.js';

/**
 * Rewrites files of the record, and notes in the seals what became of each span. A note comes before its file is
 * replaced and allows the old span or the new one, so a kill raises no alarm. A job may be run again under its name.
 */
export class RewriteJob {
  #days: SealedDays | undefined;

  constructor(
    private readonly name: string,
    private readonly log: LogWriter,
    private readonly commit: (entries: NewEntry[]) => void,
  ) {}

  /** Call it as the files are chosen: a copy that arrives later is in none of them, and must keep its own slot. */
  async begin(): Promise<void> {
    this.#days = await this.#readDays();
  }

  async rewrite(path: string, edit: SpanEdit): ReturnType<typeof rewriteFile> {
    const days = this.#days as SealedDays;
    const builders = new Map<number, RewriteBuilder>();
    const noting: SpanEdit = (json, span) => {
      const edited = edit(json, { ...span, attributes: { ...span.attributes } });
      const day = dayNumberOf(span);
      const parts = days.parts.get(day);
      if (edited === json || !parts || parts.at(-1)?.expired) return edited;
      // A span that fits no slot was tampered with or never sealed, and its successor stays unsealed.
      days.slotsOf(day).match(span, (slot, leaf) => {
        if (partOfSlot(parts, slot).expired) return true;
        const builder = builders.get(day) ?? new RewriteBuilder();
        builders.set(day, builder);
        builder.add(slot, leaf, edited && reread(edited, span));
        return true;
      });
      return edited;
    };
    const note = () =>
      this.commit(Array.from(builders, ([day, each]) => each.toEntry(this.name, dayOf(day * DAY_MILLIS))));
    return rewriteFile(path, noting, note).finally(() => days.unload());
  }

  /** Wipes the salts of the spans that have gone, and the calls of a tenant that was erased. */
  async finish(erasedTenant?: string): Promise<void> {
    const { folder } = this.log;
    for (const [day, parts] of (await this.#readDays()).parts) {
      const wiper = new Wiper(folder);
      const before = this.#days?.parts.get(day)?.length ?? 0;
      for (const [index, part] of parts.entries()) {
        const { entry, place } = part;
        if (entry.type === 'rewrite' && entry.job === this.name) {
          for (const { oldSlot } of replacementsIn(entry, readData(folder, part)) ?? []) {
            const holder = partOfSlot(parts, oldSlot);
            wiper.wipe(holder, (oldSlot - holder.firstSlot) * SLOT_BYTES, SLOT_BYTES);
          }
        } else if (entry.type === 'batch' && entry.tenant === erasedTenant && index < before) {
          wiper.wipe(part, entry.spans * SLOT_BYTES, place[2] - entry.spans * SLOT_BYTES);
        }
      }
      wiper.close();
    }
  }

  async #readDays(): Promise<SealedDays> {
    const days = new SealedDays(this.log.folder);
    await this.log.read((logged) => days.add(logged));
    return days;
  }
}

/** The span that a reader will find, once the edited one is stored. */
function reread(json: SpanJson, { resource, instrumentationScope }: OtlpSpan): OtlpSpan {
  const [span] = readRequest({
    resourceSpans: [{ scopeSpans: [{ spans: [JSON.parse(JSON.stringify(json))] }] }],
  }).spans;
  return { ...(span as OtlpSpan), resource, instrumentationScope };
}

class Wiper {
  readonly #files = new Map<string, number>();

  constructor(private readonly folder: string) {}

  wipe({ entry, place: [generation, offset] }: Part, at: number, length: number): void {
    const path = dayPathOf(this.folder, entry.day, generation);
    if (!this.#files.has(path) && existsSync(path)) this.#files.set(path, openSync(path, 'r+'));
    const file = this.#files.get(path);
    if (file !== undefined) writeSync(file, Buffer.alloc(length), 0, length, offset + at);
  }

  close(): void {
    for (const file of this.#files.values()) {
      fsyncSync(file);
      closeSync(file);
    }
  }
}
