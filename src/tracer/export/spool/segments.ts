import { BufferPool } from '../../../core/otlp/buffer-pool.js';
import { total } from '../../../core/total.js';
import { type Batch, emptyBatch } from '../batch-queue.js';
import type { SpanCounts } from '../counts.js';
import type { SendResult } from '../send-result.js';
import { isMissing, pathOf, type SpoolFile, type SpoolFolder } from './folder.js';
import { type Chunk, fileParts, readRecords, type SpooledSource, type SpooledSpan } from './records.js';

/** Spooled spans also stay in memory up to this size, so that a healthy exporter never reads the disk. */
const CACHE_BYTES = 8 * 1024 * 1024;
/** While the receiver is not accepting, copies in memory would only grow old. */
const BACKLOG_CACHE_BYTES = 1024 * 1024;

/** One request's spans: in a file, in memory, or both. */
export interface Segment extends Batch {
  file?: SpoolFile;
  /** All of its span records, or nothing. */
  memory?: Buffer[];
  sources: Set<SpooledSource>;
  damageReported?: boolean;
}

/** This process's segments, and where the records of each are kept. What the disk refuses stays in memory. */
export class SegmentList {
  /** Oldest first. */
  all: Segment[] = [];
  receiverAccepts = false;
  readonly folder: SpoolFolder | undefined;
  readonly #pool = new BufferPool();

  constructor(folder: SpoolFolder | undefined) {
    this.folder = folder;
  }

  /** Gives a new segment its first chunk, and returns the disk's error, if any. */
  fill(segment: Segment, chunk: Chunk, createdLike?: SpoolFile): unknown {
    try {
      segment.file = this.folder?.create(fileParts(chunk), chunk.count, createdLike);
      return undefined;
    } catch (error) {
      return error;
    } finally {
      this.#remember(segment, chunk);
    }
  }

  /** Also fills an earlier process's file, so that many short runs without a receiver do not leave a file each. */
  appendToNewest(chunk: Chunk, maxBytes: number): boolean {
    const newest = this.all.at(-1);
    if (!newest || newest.sending || newest.failures > 0) return false;
    if (newest.bytes + chunk.records.length > maxBytes) return false;
    try {
      if (newest.file) newest.file = this.folder?.append(newest.file, fileParts(chunk), chunk.count);
    } catch {
      return false;
    }
    this.#remember(newest, chunk);
    return true;
  }

  prependFiles(files: SpoolFile[]): void {
    const segmentOf = (file: SpoolFile) => ({ ...emptyBatch(), count: file.count, bytes: file.bytes, file });
    this.all = [...files.map((file): Segment => ({ ...segmentOf(file), sources: new Set() })), ...this.all];
  }

  retryDisk(): void {
    for (const segment of this.all) {
      const { file, memory, count, sources } = segment;
      if (!this.folder || file || !memory) continue;
      try {
        segment.file = this.folder.create(fileParts({ records: Buffer.concat(memory), count, sources }), count);
      } catch {
        break;
      }
      segment.bytes = segment.file.bytes;
      segment.memory = undefined;
    }
  }

  remove(segment: Segment): void {
    this.all = this.all.filter((other) => other !== segment);
    for (const records of segment.memory?.splice(0) ?? []) this.#pool.give(records);
    if (segment.file) this.folder?.remove(segment.file);
  }

  /** The segment's spans, or why there are none to send. */
  load(segment: Segment, counts: SpanCounts): SpooledSpan[] | SendResult {
    const { file, memory, sources, count } = segment;
    if (memory) return memory.flatMap((records) => readRecords(records, sources, true).spans);
    if (!file || !this.folder) return { type: 'withdrawn' };
    let bytes: Buffer;
    try {
      bytes = this.folder.read(file);
    } catch (cause) {
      if (!isMissing(cause)) return { type: 'failed', reason: `${pathOf(file)} cannot be read`, cause };
      this.remove(segment);
      const causes = 'another process took it over or dropped it, or it was deleted';
      counts.report('spool_damaged', `${pathOf(file)} is gone with ${count} spans: ${causes}`);
      return { type: 'withdrawn' };
    }
    const { spans, damagedBytes } = readRecords(bytes, sources);
    const isNews = !segment.damageReported && (damagedBytes > 0 || spans.length < count);
    segment.damageReported ||= isNews;
    segment.count = spans.length;
    if (spans.length === 0) this.remove(segment);
    if (isNews) counts.report('spool_damaged', `${pathOf(file)} is damaged; ${spans.length} spans were saved`);
    counts.drop(Math.max(0, count - spans.length), 'a spool file is damaged');
    return spans.length > 0 ? spans : { type: 'withdrawn' };
  }

  #remember(segment: Segment, { records, count, sources }: Chunk): void {
    const cached = total(this.all, (other) => (other.memory ? other.bytes : 0));
    const cacheBytes = this.receiverAccepts ? CACHE_BYTES : BACKLOG_CACHE_BYTES;
    if (segment.file && cached + records.length > cacheBytes) segment.memory = undefined;
    segment.memory?.push(this.#pool.take(records.length).fill(records));
    segment.count += count;
    segment.bytes = segment.file?.bytes ?? segment.bytes + records.length;
    for (const source of sources) segment.sources.add(source);
  }
}
