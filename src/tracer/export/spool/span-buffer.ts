import { randomInt } from 'node:crypto';
import { createWriter, encodeResource, encodeScope, writeSpan } from '../../../core/otlp/encode.js';
import type { FinishedSpan, SpanResource } from '../../../core/otlp/span.js';
import { detection } from '../../runtime/background.js';
import { beginRecord, type Chunk, endRecord, type SpooledOrigin } from './records.js';

const FIRST_CAPACITY = 16 * 1024;
const MAX_KEPT_CAPACITY = 8 * 1024 * 1024;

/** Encodes spans into one reused buffer, so that nothing of the span itself is kept. */
export class SpanBuffer {
  count = 0;
  #writer = createWriter(FIRST_CAPACITY);
  #used = new Set<SpooledOrigin>();
  readonly #origins = new WeakMap<SpanResource, WeakMap<object, SpooledOrigin>>();
  /** Random, because several processes in turn may write to one file. */
  #nextOriginId = randomInt(2 ** 32);

  get bytes(): number {
    return this.#writer.pos;
  }

  /** Returns the span's size. If it throws, the buffer is as it was. */
  add(span: FinishedSpan, maxBytes: number): number {
    const origin = this.#originOf(span);
    const writer = this.#writer;
    const start = beginRecord(writer, origin);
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
    this.#used.add(origin);
    this.count++;
    return writer.pos - start;
  }

  /** Empties the buffer. The chunk's bytes are good until the next `add`. */
  take(): Chunk {
    const chunk = { records: this.#writer.buf.subarray(0, this.bytes), count: this.count, origins: this.#used };
    if (this.#writer.buf.length > MAX_KEPT_CAPACITY) this.#writer = createWriter(FIRST_CAPACITY);
    this.#writer.pos = 0;
    this.#used = new Set();
    this.count = 0;
    return chunk;
  }

  #originOf({ resource, instrumentationScope: scope }: FinishedSpan): SpooledOrigin {
    const scopes = this.#origins.get(resource) ?? new WeakMap<object, SpooledOrigin>();
    const known = scopes.get(scope);
    if (known) return known;

    // The attributes known so far are spooled at once; sending waits for the rest.
    const origin: SpooledOrigin = {
      id: this.#nextOriginId++ >>> 0,
      resource: encodeResource(resource),
      scope: encodeScope(scope),
      detected: detection(resource)
        ?.then(() => {
          origin.resource = encodeResource(resource);
        })
        .catch(() => {}),
    };
    this.#origins.set(resource, scopes.set(scope, origin));
    return origin;
  }
}
