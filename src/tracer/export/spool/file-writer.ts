import * as fs from 'node:fs';
import { total } from '../../../core/total.js';
import { attempt, pathOf, type SpoolFile } from './files.js';
import { addChecksums, type Chunk, type SpooledSource, sourceRecords } from './records.js';

/** Appends to a spool file through one descriptor. What it has written survives a kill, also before `commit`. */
export class FileWriter {
  /** The spans and bytes written so far. */
  count = 0;
  bytes = 0;
  readonly sources = new Set<SpooledSource>();
  readonly #file: SpoolFile;
  readonly #descriptor: number;
  #priority: number;

  /** Throws if the disk refuses, or the file is gone or torn. A file of no bytes is created. */
  constructor(file: SpoolFile) {
    this.#file = file;
    this.#priority = file.priority;
    this.#descriptor = fs.openSync(pathOf(file), file.bytes === 0 ? 'wx+' : 'r+', 0o600);
    if (file.bytes === 0 || attempt(() => fs.fstatSync(this.#descriptor).size) === file.bytes) return;
    this.close();
    throw new Error('The file is not as long as its name says');
  }

  /** One system call, once the file has the chunk's sources. If it throws, the file is as it was. */
  write({ records, count, sources, priority }: Chunk): void {
    const newSources = sources.filter((source) => !this.sources.has(source));
    addChecksums(records);
    this.#append(newSources.length > 0 ? [sourceRecords(newSources), records] : [records]);
    for (const source of newSources) this.sources.add(source);
    this.count += count;
    this.#priority = Math.min(this.#priority, priority);
  }

  /** Puts the new size into the name. Undefined if the file was deleted, or taken by a process that may miss our part. */
  commit(): SpoolFile | undefined {
    const file = this.#file;
    // The sources stand before and after their spans, so that no single damaged spot loses them.
    if (this.count > 0) attempt(() => this.#append([sourceRecords(this.sources)]));
    const grown = { ...file, priority: this.#priority, count: file.count + this.count, bytes: file.bytes + this.bytes };
    return attempt(() => {
      fs.renameSync(pathOf(file), pathOf(grown));
      return grown;
    });
  }

  /** What this writer wrote, even if the file no longer has a name. */
  readBack(): Buffer | undefined {
    const records = Buffer.allocUnsafe(this.bytes);
    const read = attempt(() => fs.readSync(this.#descriptor, records, 0, this.bytes, this.#file.bytes));
    return read === this.bytes ? records : undefined;
  }

  close(): void {
    attempt(() => fs.closeSync(this.#descriptor));
  }

  #append(parts: Buffer[]): void {
    const start = this.#file.bytes + this.bytes;
    try {
      let position = start;
      for (const part of parts) {
        for (let done = 0; done < part.length; ) {
          done += fs.writeSync(this.#descriptor, part, done, part.length - done, position + done);
        }
        position += part.length;
      }
    } catch (error) {
      attempt(() => fs.ftruncateSync(this.#descriptor, start));
      throw error;
    }
    this.bytes += total(parts, (part) => part.length);
  }
}
