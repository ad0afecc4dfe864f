import { randomInt } from 'node:crypto';
import { createWriter, encodeResource, encodeScope, writeSpan } from '../../../core/otlp/encode.js';
import type { FinishedSpan, SpanResource } from '../../../core/otlp/span.js';
import { detection } from '../../runtime/background.js';
import { Priority, priorityOf } from '../priority.js';
import { beginRecord, type Chunk, endRecord, type SpooledSource } from './records.js';

const FIRST_CAPACITY = 16 * 1024;
const MAX_KEPT_CAPACITY = 8 * 1024 * 1024;

/** Encodes spans into one reused buffer, so that nothing of the span itself is kept. */
export class SpanBuffer {
  count = 0;
  #writer = createWriter(FIRST_CAPACITY);
  #used: SpooledSource[] = [];
  #priority: number = Priority.call;
  readonly #sources = new WeakMap<SpanResource, WeakMap<object, SpooledSource>>();
  /** Random, because several processes in turn may write to one file. */
  #nextSourceId = randomInt(2 ** 32);

  /** Returns the span's size. If it throws, the buffer is as it was. */
  add(span: FinishedSpan, maxBytes: number): number {
    const priority = this.#priority === Priority.ordinary ? Priority.ordinary : priorityOf(span);
    const source = this.#sourceOf(span);
    const writer = this.#writer;
    const start = beginRecord(writer, source);
    try {
      writeSpan(writer, span);
      if (writer.pos - start > maxBytes) throw new RangeError(`${writer.pos - start} bytes do not fit`);
    } catch (error) {
      // A new writer, because the old one is inside unfinished messages, or huge.
      this.#writer = createWriter(FIRST_CAPACITY);
      this.#writer.raw(writer.buf.subarray(0, start));
      throw error;
    }
    endRecord(writer, start);
    if (!this.#used.includes(source)) this.#used.push(source);
    this.#priority = Math.min(this.#priority, priority);
    this.count++;
    return writer.pos - start;
  }

  /** Empties the buffer. The chunk's bytes are good until the next `add`. */
  take(): Chunk {
    const records = this.#writer.buf.subarray(0, this.#writer.pos);
    const chunk = { records, count: this.count, sources: this.#used, priority: this.#priority };
    if (this.#writer.buf.length > MAX_KEPT_CAPACITY) this.#writer = createWriter(FIRST_CAPACITY);
    this.#writer.pos = 0;
    this.#used = [];
    this.#priority = Priority.call;
    this.count = 0;
    return chunk;
  }

  #sourceOf({ resource, instrumentationScope: scope }: FinishedSpan): SpooledSource {
    const scopes = this.#sources.get(resource) ?? new WeakMap<object, SpooledSource>();
    const known = scopes.get(scope);
    if (known) return known;

    // The attributes known so far are spooled at once; sending waits for the rest.
    const source: SpooledSource = {
      id: this.#nextSourceId++ >>> 0,
      resource: encodeResource(resource),
      scope: encodeScope(scope),
      detected: detection(resource)
        ?.then(() => {
          source.resource = encodeResource(resource);
        })
        .catch(() => {}),
    };
    this.#sources.set(resource, scopes.set(scope, source));
    return source;
  }
}
