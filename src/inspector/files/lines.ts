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

/** Gives the lines that each chunk completes. Unlike readline, it keeps byte positions and bounds a line's size. */
export async function* splitLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line[]> {
  let parts: Buffer[] = [];
  let length = 0;
  let number = 1;
  let position = 0;
  const take = (): Line => {
    const bytes = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
    const line = { bytes, number: number++, position, tooLong: length > MAX_STORED_BYTES };
    position += length;
    parts = [];
    length = 0;
    return line;
  };
  for await (const chunk of chunks) {
    const lines: Line[] = [];
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      length += end - start;
      if (length > MAX_STORED_BYTES) parts = [];
      else parts.push(chunk.subarray(start, end));
      if (newline >= 0) lines.push(take());
      start = end;
    }
    yield lines;
  }
  if (length > 0) yield [take()];
}
