import { buffer } from 'node:stream/consumers';
import { decodeRequest } from '../../../core/otlp/decode.js';
import { OPEN_OBJECT } from '../brackets.js';
import type { Document } from '../documents.js';
import { MAX_STORED_BYTES, MIB, parseJson } from '../request.js';
import { isZstd, unzstd } from '../zstd.js';

const FIELD_1 = 0x0a;
const FIELD_2 = 0x12;
const LENGTH_BYTES = 4;
const TOO_LONG = `a protobuf request is longer than the limit of ${MAX_STORED_BYTES / MIB} MiB`;

/** How much of a file's start tells whether it is protobuf. */
export const HEAD_BYTES = 512;

/** The tag of a request's only field is also a line break, but no text has the tag of a second field. */
export const isProtobuf = (head: Buffer): boolean =>
  head[0] === FIELD_1 && head.subarray(0, HEAD_BYTES).includes(FIELD_2);

/** The collector's file exporter puts its length before each request, if that is protobuf or compressed. */
export function hasLengths(head: Buffer): boolean {
  if (head.length <= LENGTH_BYTES || head.readUInt32BE() > MAX_STORED_BYTES) return false;
  return head[LENGTH_BYTES] === FIELD_1 || isZstd(head.subarray(LENGTH_BYTES));
}

/** A file that is the body of one request. */
export async function* wholeRequest(chunks: AsyncIterable<Buffer>): AsyncGenerator<Document> {
  async function* bounded(): AsyncGenerator<Buffer> {
    let length = 0;
    for await (const chunk of chunks) {
      length += chunk.length;
      if (length > MAX_STORED_BYTES) throw new RangeError(TOO_LONG);
      yield chunk;
    }
  }
  yield await decoded(await buffer(bounded()), 1, 0);
}

export async function* requestsWithLengths(chunks: AsyncIterable<Buffer>): AsyncGenerator<Document> {
  let parts: Buffer[] = [];
  let [held, needed, number, position] = [0, LENGTH_BYTES, 1, 0];
  for await (const chunk of chunks) {
    parts.push(chunk);
    held += chunk.length;
    if (held < needed) continue;
    let bytes = Buffer.concat(parts);
    for (needed = sizeAt(bytes); bytes.length >= needed; needed = sizeAt(bytes)) {
      yield await decoded(bytes.subarray(LENGTH_BYTES, needed), number++, position);
      position += needed;
      bytes = bytes.subarray(needed);
    }
    [parts, held] = [[bytes], bytes.length];
  }
  if (held > 0) yield { bytes: Buffer.alloc(0), number, position, fault: 'the last request is incomplete', torn: true };
}

function sizeAt(bytes: Buffer): number {
  const length = bytes.length < LENGTH_BYTES ? 0 : bytes.readUInt32BE();
  if (length > MAX_STORED_BYTES) throw new RangeError(TOO_LONG);
  return LENGTH_BYTES + length;
}

async function decoded(bytes: Buffer, number: number, position: number): Promise<Document> {
  try {
    const plain = isZstd(bytes) ? await unzstd(bytes, MAX_STORED_BYTES) : bytes;
    return { bytes, number, position, json: plain[0] === OPEN_OBJECT ? parseJson(plain) : decodeRequest(plain) };
  } catch (error) {
    return { bytes, number, position, fault: `not an OTLP trace request in protobuf: ${(error as Error).message}` };
  }
}
