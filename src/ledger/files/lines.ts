import { MAX_STORED_BYTES } from './request.js';

const NEWLINE = 0x0a;

export interface Line {
  /** With the line break, if there is one. Empty for a line that is too long. */
  bytes: Buffer;
  number: number;
  position: number;
  tooLong?: boolean;
}

export const isEnded = ({ bytes }: Line): boolean => bytes.at(-1) === NEWLINE;

/** Unlike readline, this keeps byte positions and bounds a line's size. */
export class LineSplitter {
  #parts: Buffer[] = [];
  #length = 0;
  #number = 1;
  #position = 0;

  /** The lines that this chunk completes. */
  *push(chunk: Buffer): Generator<Line> {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      this.#length += end - start;
      if (this.#length > MAX_STORED_BYTES) this.#parts = [];
      else this.#parts.push(chunk.subarray(start, end));
      if (newline >= 0) yield this.#take();
      start = end;
    }
  }

  /** The last line, if it has no line break. */
  end(): Line | undefined {
    return this.#length > 0 ? this.#take() : undefined;
  }

  #take(): Line {
    const bytes = this.#parts.length === 1 ? (this.#parts[0] as Buffer) : Buffer.concat(this.#parts);
    const line = { bytes, number: this.#number++, position: this.#position, tooLong: this.#length > MAX_STORED_BYTES };
    this.#position += this.#length;
    this.#parts = [];
    this.#length = 0;
    return line;
  }
}
