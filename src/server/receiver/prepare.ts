import { isObject } from '../../core/json/json.js';
import type { PartialSuccess } from '../../core/otlp/encode-response.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { editSpans, type RequestJson } from '../../ledger/files/edit-spans.js';
import { toOtlp } from '../../ledger/files/formats/convert.js';
import { checkSize, readRequest } from '../../ledger/files/request.js';
import type { LiveStoreOptions } from '../../ledger/store/live-store.js';
import { editOnArrival } from '../../ledger/store/retention.js';
import { confine } from '../access/confine.js';
import { Refusal } from '../refusal.js';
import { type Format, JSON_FORMAT } from './formats.js';
import { groupByTrace } from './group-by-trace.js';

const LINE_BREAK = Buffer.from('\n');

interface Prepared {
  /** The request as the record keeps it, and the spans in that. */
  line: Buffer;
  spans: OtlpSpan[];
  partialSuccess?: PartialSuccess;
}

/** Makes a request's body ready to be stored, or throws a `Refusal`. */
export function prepare(body: Buffer, format: Format, options: LiveStoreOptions, org: string | undefined): Prepared {
  try {
    const sent = format.decode(body);
    const { request, unread } = toOtlp(sent);
    const json = request as RequestJson;
    if (format !== JSON_FORMAT) groupByTrace(json);
    const { spans, malformed } = readRequest(json);
    // OTLP has a receiver ignore unknown fields, even if there are no others. The sender gets a warning.
    if (unread && (unread.known || !isObject(sent) || spans.length > 0)) throw new TypeError(unread.message);
    if (malformed.length > 0) {
      if (spans.length === 0) throw new TypeError(malformed[0]);
      // The sender is told of these; in the file they would fail every later command.
      editSpans(json, (span) => span);
    }
    if (org !== undefined) confine(json, spans, org);
    const edited = editOnArrival(json, org === undefined ? options : { ...options, orgDefault: undefined });

    // JSON is stored as it came where it can be, which is quicker and keeps 64-bit numbers exact.
    const asSent = format === JSON_FORMAT && json === sent && malformed.length === 0 && org === undefined && !edited;
    const line = asSent ? onOneLine(body) : Buffer.from(`${JSON.stringify(json)}\n`);
    // What is acknowledged must be readable later, and JSON is larger than protobuf.
    if (!asSent) checkSize(line);
    const errorMessage = malformed[0] ?? unread?.message;
    return {
      line,
      spans: edited ? readRequest(json).spans : spans,
      partialSuccess: errorMessage ? { rejectedSpans: malformed.length, errorMessage } : undefined,
    };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    const { message } = error as Error;
    throw new Refusal(400, `The body is not an OTLP trace request in ${format.contentType}: ${message}`);
  }
}

/** In valid JSON, a line break can only be white space between tokens. */
function onOneLine(body: Buffer): Buffer {
  const text = body[0] === 0x7b && !body.includes(0x0a) && !body.includes(0x0d) ? undefined : body.toString();
  return Buffer.concat([text === undefined ? body : Buffer.from(text.trim().replace(/[\r\n]\s*/g, '')), LINE_BREAK]);
}
