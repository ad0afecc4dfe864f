import { readSpanFields, rewriteSpan } from '../../../core/otlp/span-fields.js';
import { total } from '../../../core/total.js';
import { addLosses, type Losses, type SpanCounts } from '../counts.js';
import { nextToShed, Priority, priorityOf, shed } from '../priority.js';
import { byAge, type SpoolFile } from './files.js';
import { chunkOf, type SpooledSpan } from './records.js';
import { isBeingWritten } from './recovery.js';
import { emptySegment, type Segment } from './segment.js';
import type { SegmentList } from './segment-list.js';

const MAX_MEMORY_ONLY_BYTES = 64 * 1024 * 1024;
/** Under the 1 MB that many proxies allow a request. */
const SEGMENT_BYTES = 1_000_000;
/** Rewriting blocks the event loop, so one trim does no more than this, and leaves the rest to the next. */
const MAX_REWRITTEN_BYTES = 3_000_000;

const opened = (span: SpooledSpan) => ({ ...span, ...readSpanFields(span.message) });

export const hasContentToShed = (span: SpooledSpan): boolean => priorityOf(opened(span)) === Priority.content;

/** Keeps one service's spans within the bound, by shedding what has the lowest priority, the oldest first. */
export class SizeBound {
  readonly segmentBytes: number;
  /** A larger span would push out every other, and then itself. */
  readonly maxSpanBytes: number;
  readonly #maxBytes: number;
  readonly #maxMemoryBytes: number;
  readonly #segments: SegmentList;
  readonly #counts: SpanCounts;
  #ofOtherOwners: SpoolFile[] = [];

  constructor(maxBytes: number, segments: SegmentList, counts: SpanCounts) {
    this.#maxBytes = maxBytes;
    this.#maxMemoryBytes = Math.min(maxBytes, MAX_MEMORY_ONLY_BYTES);
    this.#segments = segments;
    this.#counts = counts;
    // A small spool has small segments, so that shedding one is a small loss.
    this.segmentBytes = Math.min(SEGMENT_BYTES, maxBytes / 8);
    this.maxSpanBytes = (segments.folder ? maxBytes : this.#maxMemoryBytes) - this.segmentBytes;
  }

  /** The service's other processes share the bound. */
  listOtherOwners(): void {
    const { folder } = this.#segments;
    this.#ofOtherOwners = folder?.listOtherOwners().filter((file) => file.service === folder.service) ?? [];
  }

  trim(): void {
    const service = this.#segments.folder?.service;
    const inMemory = this.#trim(this.#maxMemoryBytes, ({ file }) => !file, []);
    const onDisk = this.#trim(this.#maxBytes, ({ file }) => !!file && file.service === service, this.#ofOtherOwners);
    this.#counts.shed(inMemory, 'the memory queue is full');
    this.#counts.shed(onDisk, `the spool is at its bound of ${this.#maxBytes} bytes`);
  }

  /** Replaces a segment by what it holds above `priority`. */
  shed(segment: Segment, priority: number): Losses {
    const segments = this.#segments;
    const nothing = { dropped: 0, contentDropped: 0 };
    // Whoever deletes a file counts it, so that processes sharing the spool count each drop once.
    if (priority === Priority.call) return segments.remove(segment) ? { ...nothing, dropped: segment.count } : nothing;
    const spans = segments.load(segment, this.#counts);
    if (!Array.isArray(spans)) {
      // A file that cannot be read may hold calls.
      segment.priority = Priority.call;
      return nothing;
    }
    const rest = shed(spans.map(opened), priority, (span, attributes) => {
      return { ...span, attributes, events: [], message: rewriteSpan(span, attributes) };
    });
    if (rest.kept.length > 0) this.#keep(rest.kept, rest.priority, segment);
    segments.remove(segment);
    // On a full disk, there may be room only now.
    segments.retryDisk();
    return rest;
  }

  #trim(maxBytes: number, isBounded: (segment: Segment) => boolean, others: SpoolFile[]): Losses {
    const losses = { dropped: 0, contentDropped: 0 };
    for (let rewritten = 0; rewritten < MAX_REWRITTEN_BYTES; ) {
      // What is being sent cannot be shed, and must not cost anything of a higher priority its place.
      const own = this.#segments.all.filter((segment) => !segment.sending && isBounded(segment));
      if (total([...others, ...own], ({ bytes }) => bytes) <= maxBytes) break;
      const next = nextToShed<SpoolFile | Segment>([...others.sort(byAge), ...own]) as SpoolFile | Segment;
      if ('owner' in next) others.splice(others.indexOf(next), 1);
      const segment = 'owner' in next ? this.#takeOver(next) : next;
      if (!segment) continue;
      if (next.priority < Priority.call) rewritten += segment.bytes;
      addLosses(losses, this.shed(segment, Math.min(next.priority, segment.priority)));
    }
    return losses;
  }

  #takeOver(file: SpoolFile): Segment | undefined {
    const taken = isBeingWritten(file) ? undefined : this.#segments.folder?.take(file);
    return taken && this.#segments.prependFiles([taken])[0];
  }

  /** Joins the remains to earlier ones where it can, or a spool full of calls would be a great many tiny files. */
  #keep(spans: SpooledSpan[], priority: number, from: Segment): void {
    const segments = this.#segments;
    const chunk = chunkOf(spans, priority);
    const index = segments.all.indexOf(from);
    const earlier = segments.all.slice(0, index).findLast((other) => other.priority === priority);
    const canJoin = earlier && !from.rejection && from.file?.service === earlier.file?.service;
    if (!canJoin || !segments.append(earlier, chunk, this.segmentBytes)) {
      const segment = { ...emptySegment(), createdAt: from.createdAt, dueAt: from.dueAt };
      segments.fill(segment, chunk, from.file);
      segments.all.splice(index, 0, segment);
    }
    segments.commit();
  }
}
