import { isCallOrRange } from '../../../core/events/call-numbers.js';
import type { FinishedSpan } from '../../../core/otlp/span.js';
import { total } from '../../../core/total.js';
import { untraced } from '../../runtime/background.js';
import type { BatchQueue } from '../batch-queue.js';
import type { SpanCounts } from '../counts.js';
import type { HttpSender } from '../http/http-sender.js';
import { Priority } from '../priority.js';
import type { SendResult } from '../send-result.js';
import { attempt } from './files.js';
import type { SpoolFolder } from './folder.js';
import type { OtherSpools } from './other-spools.js';
import { NO_OWNER } from './owner.js';
import { takeAbandoned } from './recovery.js';
import { emptySegment, type Segment } from './segment.js';
import { SegmentList } from './segment-list.js';
import { serviceOf } from './service.js';
import { hasContentToShed, SizeBound } from './size-bound.js';
import { SpanBuffer } from './span-buffer.js';

/** After this much, the open file is closed and the bound is checked, even if the event loop never turns. */
const CHUNK_BYTES = 240_000;

interface SpoolParts {
  folder: SpoolFolder | undefined;
  /** Only a default spool has others beside it. */
  others: OtherSpools | undefined;
  sender: HttpSender;
  counts: SpanCounts;
  maxBytes: number;
}

/** Spans are encoded into a buffer, stored in segments, sent, and then removed. */
export class Spool implements BatchQueue<Segment> {
  readonly concurrency = 4;
  readonly timeoutMillis: number;
  readonly #parts: SpoolParts;
  readonly #buffer = new SpanBuffer();
  readonly #standByBuffer = new SpanBuffer();
  readonly #segments: SegmentList;
  readonly #bound: SizeBound;
  #bytesSincePersist = 0;
  #isServiceKnown = false;
  #recovered = false;
  #saidUnavailable = false;

  constructor(parts: SpoolParts) {
    this.timeoutMillis = parts.sender.destination.timeoutMillis;
    this.#parts = parts;
    this.#segments = new SegmentList(parts.folder);
    this.#bound = new SizeBound(parts.maxBytes, this.#segments, parts.counts);
  }

  get batches(): Segment[] {
    return this.#segments.all;
  }

  get expectsReceiver(): boolean {
    const { sender } = this.#parts;
    return sender.destination.isSet || sender.hasAnswered;
  }

  add(span: FinishedSpan): void {
    if (!this.#isServiceKnown) this.#learnService(span);
    this.#bytesSincePersist += this.#buffer.add(span, this.#bound.maxSpanBytes);
    if (this.#bytesSincePersist >= Math.min(CHUNK_BYTES, this.#bound.segmentBytes)) untraced(() => this.persist());
    else if (this.#parts.folder && isCallOrRange(span.attributes)) untraced(this.#write);
  }

  /** In a file of its own, which is in no list: only a process that takes over from this one sends it. */
  standBy(span: FinishedSpan): (() => void) | undefined {
    const { folder } = this.#parts;
    if (!folder) return undefined;
    if (!this.#isServiceKnown) this.#learnService(span);
    const created = attempt(() => {
      this.#standByBuffer.add(span, this.#bound.maxSpanBytes);
      return folder.create({ ...this.#standByBuffer.take(), priority: Priority.call });
    });
    created?.writer.close();
    return created && (() => folder.remove(created.file));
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
    if (this.#bytesSincePersist === 0) return;
    this.#bytesSincePersist = 0;
    this.#write();
    const newest = this.batches.at(-1);
    const wasOnDisk = newest?.file !== undefined;
    this.#segments.commit();
    if (wasOnDisk && !newest.file) this.#segments.retryDisk();
    this.#bound.trim();
  }

  retryDisk(): void {
    this.#segments.retryDisk();
    this.#bound.trim();
  }

  recover(): void {
    const { folder, others } = this.#parts;
    if (!folder) return;
    const atStart = !this.#recovered;
    this.#recovered = true;
    this.#segments.prependFiles(takeAbandoned(folder, atStart, this.#segments.receiverAccepts));
    this.#segments.prependFiles(others?.takeRefused() ?? []);
    this.#bound.listOtherOwners();
    this.retryDisk();
    others?.reportStranded(this.#isServiceKnown);
  }

  async send(segment: Segment, signal: AbortSignal): Promise<SendResult> {
    const { sender, others, counts } = this.#parts;
    for (const { detected } of segment.sources) if (detected) await detected;
    if (signal.aborted) return { type: 'withdrawn' };
    const spans = this.#segments.load(segment, counts);
    if (!Array.isArray(spans)) return spans;
    const result = await sender.send(spans, signal);
    this.#segments.receiverAccepts = result.type === 'accepted';
    if (result.type === 'accepted') others?.keyAccepted();
    else if (result.type === 'refused' && result.forKey) others?.keyRefused();
    return result;
  }

  split(segment: Segment, required: boolean): void {
    const spans = this.#segments.load(segment, this.#parts.counts);
    if (!Array.isArray(spans) || spans.length < 2) return;
    const failure = this.#segments.halve(segment, spans, required);
    if (this.batches.includes(segment)) return;
    this.retryDisk();
    this.#sayUnavailable(failure);
  }

  dropContent(segment: Segment): number {
    const spans = segment.priority <= Priority.content && this.#segments.load(segment, this.#parts.counts);
    const hasContent = Array.isArray(spans) && spans.every(hasContentToShed);
    return hasContent ? this.#bound.shed(segment, Priority.content).contentDropped : 0;
  }

  remove(segment: Segment): void {
    this.#segments.remove(segment);
  }

  close(): Promise<void> {
    const { folder, others, sender } = this.#parts;
    this.#segments.commit();
    this.#segments.all = this.batches.filter((segment) => segment.file);
    for (const segment of this.batches) {
      segment.memory = undefined;
      if (segment.file) folder?.rename(segment.file, { owner: NO_OWNER });
    }
    others?.close();
    return sender.close();
  }

  /** Puts the buffer on disk, and leaves the file open for the next call. */
  readonly #write = (): void => {
    if (this.#buffer.count === 0) return;
    const chunk = this.#buffer.take();
    if (this.#segments.append(this.batches.at(-1), chunk, this.#bound.segmentBytes)) return;
    const segment = emptySegment();
    const failure = this.#segments.fill(segment, chunk);
    this.batches.push(segment);
    this.#bound.listOtherOwners();
    this.#sayUnavailable(failure);
  };

  /** A service that is named in code is known only from its spans. */
  #learnService({ resource }: FinishedSpan): void {
    const { folder } = this.#parts;
    if (folder) folder.service = serviceOf(resource.attributes);
    this.#isServiceKnown = true;
    untraced(() => this.recover());
  }

  #sayUnavailable(failure: unknown): void {
    if (failure === undefined || this.#saidUnavailable) return;
    this.#saidUnavailable = true;
    const message = `The spool cannot be written, so spans wait in memory and a crash loses them: ${failure}`;
    this.#parts.counts.report('spool_unavailable', message, failure);
  }
}
