import type { IncomingMessage } from 'node:http';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import type { Appender } from '../../ledger/files/appender.js';
import { checkSize, readRequest, type TraceRequest } from '../../ledger/files/request.js';
import type { StoredLine } from '../../ledger/files/stored-line.js';
import { Refusal } from '../refusal.js';
import { BodyReader } from './body.js';
import { type Format, formatOf, JSON_FORMAT } from './formats.js';

const LINE_BREAK = Buffer.from('\n');

type RequestJson = { resourceSpans: { scopeSpans?: { spans?: unknown[] }[] }[] };

/** Handles `/v1/traces`. It rejects with a `Refusal`, and acknowledges only what is in a file. */
export function createReceiver(
  appender: Appender,
  onStored: (spans: OtlpSpan[], line: StoredLine) => void,
): (request: IncomingMessage) => Promise<Response> {
  const bodies = new BodyReader();
  return async (request) => {
    if (request.method !== 'POST') throw new Refusal(405, 'Send traces with POST', { allow: 'POST' });
    const format = formatOf(request);
    if (!format) throw new Refusal(415, 'Content-Type must be application/x-protobuf or application/json');
    const { spans, malformed, line } = decode(await bodies.read(request), format);
    if (spans.length > 0) onStored(spans, store(appender, line));
    const errorMessage = malformed[0];
    const body = format.accepted(errorMessage ? { rejectedSpans: malformed.length, errorMessage } : undefined);
    return new Response(body, { headers: { 'content-type': format.contentType } });
  };
}

function decode(body: Buffer, format: Format): TraceRequest & { line: Buffer } {
  try {
    const json = format.decode(body);
    const request = readRequest(json);
    if (request.malformed.length > 0) {
      if (request.spans.length === 0) throw new TypeError(request.malformed[0]);
      dropMalformed(json as RequestJson);
    }
    // JSON is stored as it came where it can be, which is quicker and keeps 64-bit numbers exact.
    const asSent = format === JSON_FORMAT && request.malformed.length === 0;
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

/** The sender is told of these; in the file they would fail every later command. */
function dropMalformed({ resourceSpans }: RequestJson): void {
  const isSound = (span: unknown): boolean =>
    readRequest({ resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] }).spans.length > 0;
  for (const scope of resourceSpans.flatMap((group) => group.scopeSpans ?? [])) {
    scope.spans = scope.spans?.filter(isSound);
  }
}

function store(appender: Appender, line: Buffer): StoredLine {
  try {
    return appender.append(line);
  } catch (error) {
    throw new Refusal(503, `The spans could not be stored: ${(error as Error).message}`, { 'retry-after': '5' });
  }
}
