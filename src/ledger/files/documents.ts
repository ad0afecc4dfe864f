import { countBrackets, OPEN_OBJECT } from './brackets.js';
import { isEnded, type Line } from './lines.js';
import { MAX_STORED_BYTES, parseJson, TOO_LONG } from './request.js';

/** A JSON value of a file, or the reason why there is none at that place. */
export type Document = Line & ({ json: unknown; fault?: undefined } | { fault: string; torn?: boolean });

// Quotes inside JSON strings are escaped, so these bytes can only be the start of a request.
const REQUEST_START = Buffer.from('{"resourceSpans"');
const MAX_REQUESTS_IN_LINE = 1000;

/** A value that has not closed on its first line: pretty-printed, or cut off. */
interface Unclosed {
  first: Line;
  /** Grows by doubling, since a pretty-printed file has millions of short lines. */
  store: Buffer;
  length: number;
  depth: number;
}

/** Finds the JSON values in a file's lines. A damaged one costs only itself. */
export class DocumentFinder {
  #unclosed: Unclosed | undefined;

  *push(line: Line): Generator<Document> {
    if (line.tooLong || (this.#unclosed && this.#interrupts(this.#unclosed, line))) yield* this.end();
    if (line.tooLong) yield { ...line, fault: TOO_LONG };
    else if (this.#unclosed) yield* this.#extend(this.#unclosed, line);
    else if (!isBlank(line.bytes)) yield* this.#start(line);
  }

  *end(): Generator<Document> {
    const unclosed = this.#unclosed;
    this.#unclosed = undefined;
    if (!unclosed) return;
    const { first, store, length } = unclosed;
    if (length > MAX_STORED_BYTES) return yield { ...first, fault: TOO_LONG };
    const document = parsed({ ...first, bytes: store.subarray(0, length) });
    const position = /at position (\d+)/.exec(document.fault ?? '')?.[1];
    // Name the line of the fault, not that on which the request starts.
    if (position && unclosed.depth <= 0)
      document.number += document.bytes.toString().trimStart().slice(0, Number(position)).split('\n').length - 1;
    yield document;
  }

  *#start(line: Line): Generator<Document> {
    const whole = parsed(line);
    if (whole.fault === undefined) return yield whole;
    // A list's items may begin on its first line.
    const pieces = isList(line) ? [line] : splitRequests(line);
    const last = pieces.pop() as Line;
    for (const piece of pieces) {
      yield openDepth(piece) > 0
        ? { ...piece, fault: 'a request was cut off by the next one', torn: true }
        : parsed(piece);
    }
    const depth = openDepth(last);
    if (depth > 0 && !isEnded(last)) yield { ...last, fault: 'the last line is incomplete', torn: true };
    else if (depth > 0 && /[[{,:]$/.test(last.bytes.subarray(-80).toString().trimEnd())) {
      this.#unclosed = { first: last, store: last.bytes, length: last.bytes.length, depth };
    } else yield pieces.length > 0 ? parsed(last) : whole;
  }

  *#extend(unclosed: Unclosed, { bytes }: Line): Generator<Document> {
    const length = unclosed.length + bytes.length;
    if (length <= MAX_STORED_BYTES) {
      if (length > unclosed.store.length) unclosed.store = Buffer.concat([unclosed.store], 2 * length);
      bytes.copy(unclosed.store, unclosed.length);
    }
    unclosed.length = length;
    unclosed.depth += countBrackets(bytes).open;
    if (unclosed.depth <= 0) yield* this.end();
  }

  #interrupts({ first }: Unclosed, { bytes }: Line): boolean {
    return bytes[0] === OPEN_OBJECT && !isList(first) && /^{\s*"resource/.test(bytes.toString('latin1', 0, 32));
  }
}

function parsed(line: Line): Document {
  try {
    return { ...line, json: parseJson(line.bytes) };
  } catch (error) {
    return { ...line, fault: (error as Error).message };
  }
}

const isList = ({ bytes }: Line): boolean => /^\s*\[/.test(bytes.toString('utf8', 0, 80));

const isBlank = (bytes: Buffer): boolean => bytes[0] !== OPEN_OBJECT && bytes.toString().trim() === '';

/** How many brackets a JSON value leaves open; 0 for other text. */
const openDepth = ({ bytes }: Line): number =>
  /^\s*[[{]/.test(bytes.toString('utf8', 0, 80)) ? countBrackets(bytes).open : 0;

/** A collector that restarts after a crash appends to its torn line; `cat` joins files in the same way. */
function splitRequests(line: Line): Line[] {
  const pieces: Line[] = [];
  for (let start = 0; start >= 0; ) {
    const next = pieces.length < MAX_REQUESTS_IN_LINE ? line.bytes.indexOf(REQUEST_START, start + 1) : -1;
    const bytes = line.bytes.subarray(start, next < 0 ? undefined : next);
    if (!isBlank(bytes)) pieces.push({ ...line, bytes, position: line.position + start });
    start = next;
  }
  return pieces;
}
