const MIN_POOLED_BYTES = 64 * 1024;
const MAX_POOL_BYTES = 12 * 1024 * 1024;

/** Reuses large buffers, to spare page faults. Without it, delivering megabyte ASCII spans takes 6% more CPU. */
export class BufferPool {
  readonly #free: ArrayBufferLike[] = [];
  #bytes = 0;

  take(length: number): Buffer {
    if (length < MIN_POOLED_BYTES) return Buffer.allocUnsafe(length);
    const index = this.#free.findLastIndex(({ byteLength }) => byteLength >= length && byteLength <= 2 * length);
    const [reused] = index < 0 ? [] : this.#free.splice(index, 1);
    this.#bytes -= reused?.byteLength ?? 0;
    // The slack lets the buffer serve the next, slightly larger, use.
    return Buffer.from(reused ?? Buffer.allocUnsafeSlow(Math.ceil(length * 1.125)).buffer, 0, length);
  }

  /** Takes back a buffer from `take`. Nothing may use it afterwards. */
  give({ buffer, length }: Buffer): void {
    if (length < MIN_POOLED_BYTES) return;
    this.#free.push(buffer);
    this.#bytes += buffer.byteLength;
    while (this.#bytes > MAX_POOL_BYTES) this.#bytes -= this.#free.shift()?.byteLength ?? 0;
  }
}
