import type { FinishedSpan } from '../../../core/otlp/span.js';
import { total } from '../../../core/total.js';
import { untraced } from '../../runtime/background.js';
import { type BatchQueue, emptyBatch } from '../batch-queue.js';
import type { SpanCounts } from '../counts.js';
import type { HttpSender } from '../http/http-sender.js';
import type { SendResult } from '../send-result.js';
import type { SpoolFolder } from './folder.js';
import { NO_OWNER } from './owner.js';
import { chunkOf } from './records.js';
import { findUndeliverable, reportUndeliverable, takeAbandoned } from './recovery.js';
import { type Segment, SegmentList } from './segments.js';
import { SizeBound } from './size-bound.js';
import { SpanBuffer } from './span-buffer.js';

/** Under the 1 MB that many proxies allow a request. */
const SEGMENT_BYTES = 1_000_000;
const CHUNK_BYTES = 240_000;

/** Spans are encoded into a buffer, stored in segments, sent, and then removed. */
export class Spool implements BatchQueue<Segment> {
  readonly concurrency = 4;
  readonly timeoutMillis: number;
  readonly #buffer = new SpanBuffer();
  readonly #segments: SegmentList;
  readonly #bound: SizeBound;
  readonly #sender: HttpSender;
  readonly #counts: SpanCounts;
  readonly #segmentBytes: number;
  readonly #maxSpanBytes: number;
  #recovered = false;
  #saidUnavailable = false;

  constructor(folder: SpoolFolder | undefined, sender: HttpSender, counts: SpanCounts, maxBytes: number) {
    this.timeoutMillis = sender.destination.timeoutMillis;
    this.#segments = new SegmentList(folder);
    this.#bound = new SizeBound(maxBytes);
    this.#sender = sender;
    this.#counts = counts;
    // A small spool has small segments, so that dropping one is a small loss.
    this.#segmentBytes = Math.min(SEGMENT_BYTES, maxBytes / 8);
    // A larger span would push out every other, and then itself.
    this.#maxSpanBytes = (folder ? maxBytes : this.#bound.maxMemoryBytes) - this.#segmentBytes;
  }

  get batches(): Segment[] {
    return this.#segments.all;
  }

  add(span: FinishedSpan): void {
    this.#buffer.add(span, this.#maxSpanBytes);
    if (this.#buffer.bytes >= Math.min(CHUNK_BYTES, this.#segmentBytes)) untraced(() => this.persist());
  }

  pending(): number {
    return this.#buffer.count + total(this.batches, (segment) => segment.count);
  }

  volatile(): number {
    return this.pending() - total(this.batches, (segment) => (segment.file ? segment.count : 0));
  }

  canWait(segment: Segment): boolean {
    return segment === this.batches.at(-1) && segment.file !== undefined && segment.memory !== undefined;
  }

  persist(): void {
    if (this.#buffer.count > 0 && !this.#recovered) this.recover();
    // Checked after recovery, because a report's handler may have flushed.
    if (this.#buffer.count === 0) return;
    const chunk = this.#buffer.take();
    let failure: unknown;
    if (!this.#segments.appendToNewest(chunk, this.#segmentBytes)) {
      const segment: Segment = { ...emptyBatch(), memory: [], sources: new Set() };
      failure = this.#segments.fill(segment, chunk);
      this.batches.push(segment);
      this.#bound.ofOtherOwners = this.#segments.folder?.listOtherOwners() ?? [];
    }
    this.#keepBound();
    this.#sayUnavailable(failure);
  }

  retryDisk(): void {
    this.#segments.retryDisk();
    this.#keepBound();
  }

  recover(): void {
    const { folder } = this.#segments;
    if (!folder) return;
    const atStart = !this.#recovered;
    this.#recovered = true;
    this.#segments.prependFiles(takeAbandoned(folder, atStart, this.batches.length === 0));
    this.#bound.ofOtherOwners = folder.listOtherOwners();
    if (atStart) this.#bound.ofOtherDestinations = findUndeliverable(folder);
    if (atStart) reportUndeliverable(this.#bound.ofOtherDestinations, this.#counts.report);
    this.retryDisk();
  }

  async send(segment: Segment, signal: AbortSignal): Promise<SendResult> {
    for (const { detected } of segment.sources) if (detected) await detected;
    if (signal.aborted) return { type: 'withdrawn' };
    const spans = this.#segments.load(segment, this.#counts);
    if (!Array.isArray(spans)) return spans;
    const result = await this.#sender.send(spans, signal);
    this.#segments.receiverAccepts = result.type === 'accepted';
    return result;
  }

  split(segment: Segment, required: boolean): void {
    const spans = this.#segments.load(segment, this.#counts);
    if (!Array.isArray(spans) || spans.length < 2) return;
    let failure: unknown;
    const middle = spans.length >> 1;
    const halves = [spans.slice(0, middle), spans.slice(middle)].map((half) => {
      const part: Segment = { ...segment, count: 0, bytes: 0, file: undefined, memory: [], sources: new Set() };
      failure = this.#segments.fill(part, chunkOf(half), segment.file) ?? failure;
      return part;
    });
    if (failure !== undefined && segment.file && !required) {
      // The spans are safer in their file than as halves in memory.
      for (const half of halves) this.remove(half);
      return;
    }
    this.batches.splice(this.batches.indexOf(segment), 0, ...halves);
    this.remove(segment);
    this.retryDisk();
    this.#sayUnavailable(failure);
  }

  remove(segment: Segment): void {
    this.#segments.remove(segment);
  }

  close(): Promise<void> {
    this.#segments.all = this.batches.filter((segment) => segment.file);
    for (const segment of this.batches) {
      segment.memory = undefined;
      if (segment.file) this.#segments.folder?.handTo(NO_OWNER, segment.file);
    }
    return this.#sender.close();
  }

  #keepBound(): void {
    const bound = this.#bound;
    this.#counts.drop(bound.trimMemory(this.#segments), 'the memory queue is full');
    this.#counts.drop(bound.trimFiles(this.#segments), `the spool is at its bound of ${bound.maxBytes} bytes`);
  }

  #sayUnavailable(failure: unknown): void {
    if (failure === undefined || this.#saidUnavailable) return;
    this.#saidUnavailable = true;
    const message = `The spool cannot be written, so spans wait in memory and a crash loses them: ${failure}`;
    this.#counts.report('spool_unavailable', message, failure);
  }
}
