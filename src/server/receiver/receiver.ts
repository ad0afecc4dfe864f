import type { IncomingMessage } from 'node:http';
import { editSpans, type RequestJson } from '../../ledger/files/edit-spans.js';
import { checkSize, readRequest, type TraceRequest } from '../../ledger/files/request.js';
import type { LiveStore, LiveStoreOptions } from '../../ledger/store/live-store.js';
import { editOnArrival } from '../../ledger/store/retention.js';
import { Refusal } from '../refusal.js';
import { BodyReader } from './body.js';
import { type Format, formatOf, JSON_FORMAT } from './formats.js';

const LINE_BREAK = Buffer.from('\n');

/** Handles `/v1/traces`. It rejects with a `Refusal`, and acknowledges only what is in a file. */
export function createReceiver(store: LiveStore): (request: IncomingMessage) => Promise<Response> {
  const bodies = new BodyReader();
  return async (request) => {
    if (request.method !== 'POST') throw new Refusal(405, 'Send traces with POST', { allow: 'POST' });
    const format = formatOf(request);
    if (!format) throw new Refusal(415, 'Content-Type must be application/x-protobuf or application/json');
    const { spans, malformed, line } = decode(await bodies.read(request), format, store.options);
    if (spans.length > 0) await store.append(line, spans).catch(refuseUnstored);
    const errorMessage = malformed[0];
    const body = format.accepted(errorMessage ? { rejectedSpans: malformed.length, errorMessage } : undefined);
    return new Response(body, { headers: { 'content-type': format.contentType } });
  };
}

function decode(body: Buffer, format: Format, options: LiveStoreOptions): TraceRequest & { line: Buffer } {
  try {
    const json = format.decode(body) as RequestJson;
    const request = readRequest(json);
    if (request.malformed.length > 0) {
      if (request.spans.length === 0) throw new TypeError(request.malformed[0]);
      // The sender is told of these; in the file they would fail every later command.
      editSpans(json, (span) => span);
    }
    const edited = editOnArrival(json, options);
    if (edited) request.spans = readRequest(json).spans;
    // JSON is stored as it came where it can be, which is quicker and keeps 64-bit numbers exact.
    const asSent = format === JSON_FORMAT && request.malformed.length === 0 && !edited;
    const line = asSent ? onOneLine(body) : Buffer.from(`${JSON.stringify(json)}\n`);
    // What is acknowledged must be readable later, and JSON is larger than protobuf.
    if (!asSent) checkSize(line);
    return { ...request, line };
  } catch (error) {
    const { message } = error as Error;
    throw new Refusal(400, `The body is not an OTLP trace request in ${format.contentType}: ${message}`);
  }
}

/** In valid JSON, a line break can only be white space between tokens. */
function onOneLine(body: Buffer): Buffer {
  const text = body[0] === 0x7b && !body.includes(0x0a) && !body.includes(0x0d) ? undefined : body.toString();
  return Buffer.concat([text === undefined ? body : Buffer.from(text.trim().replace(/[\r\n]\s*/g, '')), LINE_BREAK]);
}

function refuseUnstored({ message }: Error): never {
  throw new Refusal(503, `The spans could not be stored: ${message}`, { 'retry-after': '5' });
}
