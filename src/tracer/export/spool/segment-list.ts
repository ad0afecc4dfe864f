import { BufferPool } from '../../../core/otlp/buffer-pool.js';
import type { SpanCounts } from '../counts.js';
import { rejectionOfHalf } from '../rejections.js';
import type { SendResult } from '../send-result.js';
import { FileWriter } from './file-writer.js';
import type { SpoolFile } from './files.js';
import type { SpoolFolder } from './folder.js';
import { type Chunk, chunkOf, readRecords, type SpooledSpan } from './records.js';
import { emptySegment, loadFile, type Segment } from './segment.js';

/** Spooled spans also stay in memory up to this size, so that a healthy exporter never reads the disk. */
const CACHE_BYTES = 8 * 1024 * 1024;
/** New spans are kept apart from rejected ones, until a long outage has made this many files. */
const MAX_SEGMENTS_KEPT_APART = 512;

/** This process's segments, and where the records of each are kept. What the disk refuses stays in memory. */
export class SegmentList {
  /** Oldest first. */
  all: Segment[] = [];
  /** Until a request fails. After that, copies in memory would only grow old. */
  receiverAccepts = true;
  readonly folder: SpoolFolder | undefined;
  readonly #pool = new BufferPool();
  #cachedBytes = 0;
  /** The one file that is open, from a write until `commit`. */
  #open?: { segment: Segment; writer: FileWriter };

  constructor(folder: SpoolFolder | undefined) {
    this.folder = folder;
  }

  /** Gives a segment its first chunk, and returns the disk's error, if any. */
  fill(segment: Segment, chunk: Chunk, like?: SpoolFile): unknown {
    this.commit();
    try {
      const created = this.folder?.create(chunk, like);
      segment.file = created?.file;
      this.#open = created && { segment, writer: created.writer };
      return undefined;
    } catch (error) {
      return error;
    } finally {
      this.#remember(segment, chunk);
    }
  }

  /** Also adds to an earlier process's file, so that many short runs without a receiver do not leave a file each. */
  append(segment: Segment | undefined, chunk: Chunk, maxBytes: number): boolean {
    if (!segment || segment.sending || segment.failures > 0) return false;
    if (segment.rejection && this.all.length < MAX_SEGMENTS_KEPT_APART) return false;
    if (segment.bytes + chunk.records.length > maxBytes) return false;
    if (segment.file && segment.file.service !== this.folder?.service) return false;
    try {
      if (segment.file && segment !== this.#open?.segment) {
        this.commit();
        this.#open = { segment, writer: new FileWriter(segment.file) };
      }
      if (segment.file) this.#open?.writer.write(chunk);
    } catch {
      return false;
    }
    segment.rejection = undefined;
    this.#remember(segment, chunk);
    return true;
  }

  /** Closes the open file. If it is no longer ours, what we wrote to it goes on in memory. */
  commit(): void {
    if (!this.#open) return;
    const { segment, writer } = this.#open;
    this.#open = undefined;
    const file = writer.commit();
    const ours = file || segment.memory ? undefined : writer.readBack();
    writer.close();
    if (file) Object.assign(segment, { file, bytes: file.bytes });
    else if (segment.memory) segment.file = undefined;
    else if (ours) {
      const { records, count } = chunkOf(readRecords(ours).spans, segment.priority);
      Object.assign(segment, { file: undefined, memory: [], count: 0, bytes: 0 });
      this.#remember(segment, { records, count, sources: [], priority: segment.priority });
    }
  }

  /** Puts halves in a segment's place, and returns the disk's error, if any. */
  halve(segment: Segment, spans: SpooledSpan[], required: boolean): unknown {
    const { createdAt, dueAt, failures, priority } = segment;
    let failure: unknown;
    const middle = spans.length >> 1;
    const halves = [spans.slice(0, middle), spans.slice(middle)].map((half) => {
      const part = { ...emptySegment(), createdAt, dueAt, failures, rejection: rejectionOfHalf(segment) };
      failure = this.fill(part, chunkOf(half, priority), segment.file) ?? failure;
      this.commit();
      return part;
    });
    // The spans are safer in their file than as halves in memory.
    const staysWhole = failure !== undefined && segment.file && !required;
    if (!staysWhole) this.all.splice(this.all.indexOf(segment), 0, ...halves);
    for (const replaced of staysWhole ? halves : [segment]) this.remove(replaced);
    return failure;
  }

  /** Returns them as segments. */
  prependFiles(files: SpoolFile[]): Segment[] {
    const segments = files.map((file): Segment => {
      const { count, bytes, priority } = file;
      return { ...emptySegment(), memory: undefined, count, bytes, priority, file };
    });
    this.all = [...segments, ...this.all];
    return segments;
  }

  retryDisk(): void {
    for (const segment of this.folder ? this.all : []) {
      const { file, memory, count, sources, priority } = segment;
      if (file || !memory) continue;
      const chunk = { records: Buffer.concat(memory), count, sources: [...sources], priority };
      this.#forget(segment);
      const failure = this.fill(Object.assign(segment, { count: 0, bytes: 0, memory: [] }), chunk);
      this.commit();
      if (failure !== undefined) break;
    }
  }

  /** Returns false if its file was gone already. */
  remove(segment: Segment): boolean {
    if (segment === this.#open?.segment) this.commit();
    this.all = this.all.filter((other) => other !== segment);
    this.#forget(segment);
    return !segment.file || this.folder?.remove(segment.file) === true;
  }

  /** The segment's spans, or why there are none to send. */
  load(segment: Segment, counts: SpanCounts): SpooledSpan[] | SendResult {
    this.commit();
    const { file, memory, sources } = segment;
    if (memory) return memory.flatMap((records) => readRecords(records, sources, true).spans);
    return file ? loadFile(segment, file, counts, () => this.remove(segment)) : { type: 'withdrawn' };
  }

  #remember(segment: Segment, { records, count, sources, priority }: Chunk): void {
    const isCached = this.receiverAccepts && this.#cachedBytes + records.length <= CACHE_BYTES;
    if (segment.file && !isCached) this.#forget(segment);
    if (segment.memory) {
      segment.memory.push(this.#pool.take(records.length).fill(records));
      this.#cachedBytes += records.length;
    }
    segment.count += count;
    segment.bytes += records.length;
    segment.priority = Math.min(segment.priority, priority);
    for (const source of sources) segment.sources.add(source);
  }

  #forget(segment: Segment): void {
    for (const records of segment.memory ?? []) {
      this.#cachedBytes -= records.length;
      this.#pool.give(records);
    }
    segment.memory = undefined;
  }
}
