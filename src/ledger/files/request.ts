import { isAscii, isUtf8, transcode } from 'node:buffer';
import { type OtlpSpan, spansFromOtlp } from '../../core/otlp/read-json.js';
import { countBrackets } from './brackets.js';

export const MIB = 1024 * 1024;
/** The most that one request may take up in a file. */
export const MAX_STORED_BYTES = 128 * MIB;
const MAX_MALFORMED_SPANS = 1000;
// Parsing nothing but brackets takes fifty times their size, which matters only in a large text.
const MEASURED_FROM_BYTES = 4 * MIB;
const MAX_DEPTH = 1000;
const MAX_VALUES = 10_000_000;

export interface TraceRequest {
  spans: OtlpSpan[];
  /** Why each span that was left out could not be read. */
  malformed: string[];
}

export const TOO_LONG = `longer than the limit of ${MAX_STORED_BYTES / MIB} MiB of JSON for one request`;

/** Throws if JSON text is past a limit. */
export function checkSize(bytes: Buffer): void {
  if (bytes.length <= MEASURED_FROM_BYTES) return;
  if (bytes.length > MAX_STORED_BYTES) throw new RangeError(TOO_LONG);
  const { deepest, values } = countBrackets(bytes);
  if (deepest > MAX_DEPTH) throw new RangeError(`JSON nested more than ${MAX_DEPTH} deep`);
  if (values > MAX_VALUES) throw new RangeError(`more than ${MAX_VALUES} JSON values in one request`);
}

/** Throws an error that names the cause. A byte order mark is ignored. */
export function parseJson(bytes: Buffer): unknown {
  if (!isUtf8(bytes)) throw new SyntaxError('not UTF-8 text');
  checkSize(bytes);
  // Both ways are about twice as quick as toString('utf8'), which was a fifth of a report's time.
  const text = isAscii(bytes) ? bytes.toString('latin1') : transcode(bytes, 'utf8', 'utf16le').toString('utf16le');
  try {
    return JSON.parse(text.trimStart());
  } catch (error) {
    // V8 quotes the text around the fault, which may be a prompt.
    throw new SyntaxError(`not valid JSON: ${(error as Error).message.replace(/, (\.\.\.)?".*/s, '')}`);
  }
}

/** Throws if `json` is not an OTLP trace request. */
export function readRequest(json: unknown): TraceRequest {
  const malformed: string[] = [];
  const spans = spansFromOtlp(json, ({ reason }) => {
    if (malformed.push(reason) > MAX_MALFORMED_SPANS) {
      throw new RangeError(`more than ${MAX_MALFORMED_SPANS} spans are malformed, the first in ${malformed[0]}`);
    }
  });
  return { spans, malformed };
}
