import type { FinishedSpan, SpanExporter } from '../../core/otlp/span.js';
import { total } from '../../core/total.js';
import { detection } from '../runtime/background.js';
import { type Batch, type BatchQueue, emptyBatch } from './batch-queue.js';
import { addLosses, type Losses, type SpanCounts } from './counts.js';
import { nextToShed, Priority, priorityOf } from './priority.js';
import { rejectionOfHalf } from './rejections.js';
import { resultOfError, type SendResult } from './send-result.js';
import { shedSpans } from './shed-spans.js';

const MAX_QUEUE_BYTES = 128 * 1024 * 1024;
const MAX_BATCH_BYTES = 1024 * 1024;
const MAX_BATCH_SPANS = 512;
/** Roughly what the heap spends on a span, an event or a link, and on one value, apart from text. */
const OBJECT_BYTES = 512;
const VALUE_BYTES = 32;

interface SpanBatch extends Batch {
  spans: FinishedSpan[];
}

function sizeOfValue(value: unknown, depth = 0): number {
  if (typeof value === 'string') return VALUE_BYTES + value.length;
  if (typeof value !== 'object' || value === null || depth > 4) return VALUE_BYTES;
  if (ArrayBuffer.isView(value)) return VALUE_BYTES + value.byteLength;
  return VALUE_BYTES + total(Object.values(value), (item) => sizeOfValue(item, depth + 1));
}

const sizeOfSpan = (span: FinishedSpan): number =>
  total([span, ...span.events, ...span.links], ({ attributes }) => OBJECT_BYTES + sizeOfValue(attributes));

/** A byte-bounded queue in front of any `SpanExporter`. */
export class MemoryQueue implements BatchQueue<SpanBatch> {
  readonly batches: SpanBatch[] = [];
  /** The tracing SDK specification, under "Export(batch)", promises exporters one call at a time. */
  readonly concurrency = 1;
  readonly timeoutMillis = 30_000;
  readonly expectsReceiver = true;
  readonly #exporter: SpanExporter;
  readonly #counts: SpanCounts;
  #open?: SpanBatch;
  #bytes = 0;

  constructor(exporter: SpanExporter, counts: SpanCounts) {
    this.#exporter = exporter;
    this.#counts = counts;
  }

  add(span: FinishedSpan): void {
    const bytes = sizeOfSpan(span);
    if (bytes > MAX_QUEUE_BYTES - MAX_BATCH_BYTES) throw new RangeError(`${bytes} bytes do not fit`);
    if (!this.#open || this.#open.count >= MAX_BATCH_SPANS || this.#open.bytes + bytes > MAX_BATCH_BYTES) {
      this.#open = { ...emptyBatch(), spans: [] };
      this.batches.push(this.#open);
    }
    this.#open.count = this.#open.spans.push(span);
    this.#open.bytes += bytes;
    this.#open.priority = Math.min(this.#open.priority, priorityOf(span));
    this.#bytes += bytes;
    if (this.#bytes > MAX_QUEUE_BYTES) this.#trim();
  }

  pending(): number {
    return total(this.batches, (batch) => batch.count);
  }

  volatile(): number {
    return this.pending();
  }

  async send(batch: SpanBatch): Promise<SendResult> {
    if (batch === this.#open) this.#open = undefined;
    try {
      for (const { resource } of batch.spans) if (resource.asyncAttributesPending) await detection(resource);
      await new Promise<void>((resolve, reject) => {
        const returned = this.#exporter.export([...batch.spans], (result) =>
          result?.code === 0 ? resolve() : reject(result?.error),
        );
        // An `async export` throws by rejecting.
        Promise.resolve(returned).catch(reject);
      });
      return { type: 'accepted' };
    } catch (error) {
      return resultOfError(error, 'The exporter');
    }
  }

  split(batch: SpanBatch): void {
    const middle = batch.count >> 1;
    const half = (spans: FinishedSpan[]): SpanBatch => {
      return {
        ...batch,
        spans,
        count: spans.length,
        bytes: total(spans, sizeOfSpan),
        rejection: rejectionOfHalf(batch),
      };
    };
    const halves = [batch.spans.slice(0, middle), batch.spans.slice(middle)].map(half);
    this.batches.splice(this.batches.indexOf(batch), 1, ...halves);
  }

  dropContent(batch: SpanBatch): number {
    const hasContent = batch.spans.every((span) => priorityOf(span) === Priority.content);
    return hasContent ? this.#shed(batch, Priority.content).contentDropped : 0;
  }

  remove(batch: SpanBatch): void {
    if (batch === this.#open) this.#open = undefined;
    this.batches.splice(this.batches.indexOf(batch), 1);
    this.#bytes -= batch.bytes;
  }

  async flush(): Promise<void> {
    await this.#exporter.forceFlush?.();
  }

  async close(): Promise<void> {
    this.batches.length = 0;
    try {
      await this.#exporter.shutdown();
    } catch (error) {
      this.#counts.report('export_failed', 'The exporter failed to shut down', error);
    }
  }

  #trim(): void {
    const losses = { dropped: 0, contentDropped: 0 };
    while (this.#bytes > MAX_QUEUE_BYTES) {
      const next = nextToShed(this.batches.filter((batch) => !batch.sending));
      if (!next) break;
      addLosses(losses, this.#shed(next, next.priority));
    }
    this.#counts.shed(losses, 'the memory queue is full');
  }

  /** Replaces a batch by what it holds above `priority`, joined to earlier remains where they have room. */
  #shed(batch: SpanBatch, priority: number): Losses {
    const rest = shedSpans(batch.spans, priority);
    const index = this.batches.indexOf(batch);
    this.remove(batch);
    if (rest.kept.length === 0) return rest;
    const bytes = total(rest.kept, sizeOfSpan);
    const canJoin = (other: SpanBatch) =>
      !other.sending &&
      !other.rejection &&
      other.priority === rest.priority &&
      other.count + rest.kept.length <= MAX_BATCH_SPANS &&
      other.bytes + bytes <= MAX_BATCH_BYTES;
    let target = this.batches[index - 1];
    if (!target || !canJoin(target)) {
      target = { ...emptyBatch(), createdAt: batch.createdAt, dueAt: batch.dueAt, priority: rest.priority, spans: [] };
      this.batches.splice(index, 0, target);
    }
    target.count = target.spans.push(...rest.kept);
    target.bytes += bytes;
    this.#bytes += bytes;
    return rest;
  }
}
