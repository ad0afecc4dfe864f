const OPEN_LIST = 0x5b;
export const OPEN_OBJECT = 0x7b;
const CLOSE_LIST = 0x5d;
const CLOSE_OBJECT = 0x7d;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;

interface Brackets {
  /** Opened less closed. */
  open: number;
  deepest: number;
  /** Opening brackets and commas, which is about the number of values. */
  values: number;
}

/** Measures JSON text, or whole lines of it, without building anything. No JSON string spans lines. */
export function countBrackets(bytes: Buffer): Brackets {
  let open = 0;
  let deepest = 0;
  let values = 0;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    if (byte === QUOTE) {
      for (index++; index < bytes.length && bytes[index] !== QUOTE; index++) if (bytes[index] === BACKSLASH) index++;
    } else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      values++;
      if (++open > deepest) deepest = open;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) open--;
    else if (byte === COMMA) values++;
  }
  return { open, deepest, values };
}
