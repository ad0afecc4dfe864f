import type { IncomingMessage } from 'node:http';
import protobuf from 'protobufjs/minimal.js';
import { decodeRequest } from '../../core/otlp/decode.js';
import { parseJson } from '../../ledger/files/request.js';

/** One of OTLP/HTTP's two encodings. An answer uses that of its request. */
export interface Format {
  contentType: string;
  /** The request in the shape of OTLP JSON. Throws if it is malformed. */
  decode(body: Buffer): unknown;
  /** An `ExportTraceServiceResponse`. */
  accepted(partialSuccess?: { rejectedSpans: number; errorMessage: string }): string | Uint8Array;
  /** A `google.rpc.Status`. */
  refused(message: string): string | Uint8Array;
}

export const JSON_FORMAT: Format = {
  contentType: 'application/json',
  decode: parseJson,
  accepted: (partialSuccess) => JSON.stringify({ partialSuccess }),
  refused: (message) => JSON.stringify({ message }),
};

const FIELD_1_VARINT = 0x08;
const FIELD_1_BYTES = 0x0a;
const FIELD_2_BYTES = 0x12;

const PROTOBUF_FORMAT: Format = {
  contentType: 'application/x-protobuf',
  decode: decodeRequest,
  accepted(partial) {
    if (!partial) return '';
    const writer = protobuf.Writer.create().uint32(FIELD_1_BYTES).fork();
    writer.uint32(FIELD_1_VARINT).uint32(partial.rejectedSpans);
    return writer.uint32(FIELD_2_BYTES).string(partial.errorMessage).ldelim().finish();
  },
  refused: (message) => protobuf.Writer.create().uint32(FIELD_2_BYTES).string(message).finish(),
};

export function formatOf({ headers }: IncomingMessage): Format | undefined {
  const type = headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  return [JSON_FORMAT, PROTOBUF_FORMAT].find(({ contentType }) => contentType === type);
}
