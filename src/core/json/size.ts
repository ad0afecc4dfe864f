export const MAX_DEPTH = 500;

/**
 * The most that is copied or hashed of one value. Shared references can make a small object enormous as JSON, so each
 * use counts: a character as 1, and each value and container as below, which is roughly their bytes in memory.
 */
export const MAX_SIZE = 16 * 1024 * 1024;
export const VALUE_SIZE = 8;
export const CONTAINER_SIZE = 64;

const MAX_BINARY_BYTES = 64 * 1024 * 1024;
// Getters and `toJSON` are the application's code, so size alone does not bound the time.
const MAX_MILLIS = 1000;
const VALUES_PER_CLOCK_READING = 128;

/** What one snapshot may still spend. */
export class Allowance {
  #size = MAX_SIZE;
  #binaryBytes = MAX_BINARY_BYTES;
  #values = 0;
  #deadline: number | undefined;
  readonly #countsText: boolean;

  /** A copy shares its strings, so one that is never serialised need not count them. */
  constructor({ countsText = true } = {}) {
    this.#countsText = countsText;
  }

  get spent(): boolean {
    return this.#size < 0;
  }

  takeValue(): void {
    this.#size -= VALUE_SIZE;
    if (++this.#values % VALUES_PER_CLOCK_READING !== 0) return;
    const now = performance.now();
    this.#deadline ??= now + MAX_MILLIS;
    if (now > this.#deadline) this.#size = -1;
  }

  takeContainer(): void {
    this.#size -= CONTAINER_SIZE;
  }

  /** False if the text does not fit. What comes after it still may. */
  takeText(text: string): boolean {
    if (!this.#countsText) return true;
    const fits = text.length <= this.#size;
    this.#size -= fits ? text.length : MAX_SIZE / 16;
    return fits;
  }

  /** False if the bytes are too many to hash. */
  takeBinary({ byteLength }: Uint8Array): boolean {
    const fits = byteLength <= this.#binaryBytes;
    if (fits) this.#binaryBytes -= byteLength;
    return fits;
  }
}
