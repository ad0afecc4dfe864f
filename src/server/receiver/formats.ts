import type { IncomingMessage } from 'node:http';
import { decodeRequest } from '../../core/otlp/decode.js';
import { encodeResponse, encodeStatus, type PartialSuccess } from '../../core/otlp/encode-response.js';
import { parseJson } from '../../ledger/files/request.js';

/** One of OTLP/HTTP's two encodings. An answer uses that of its request. */
export interface Format {
  contentType: string;
  /** The request in the shape of OTLP JSON. Throws if it is malformed. */
  decode(body: Buffer): unknown;
  /** An `ExportTraceServiceResponse`. */
  accepted(partialSuccess?: PartialSuccess): string | Uint8Array;
  /** A `google.rpc.Status`. */
  refused(message: string): string | Uint8Array;
}

export const JSON_FORMAT: Format = {
  contentType: 'application/json',
  decode: parseJson,
  accepted: (partialSuccess) => JSON.stringify({ partialSuccess }),
  refused: (message) => JSON.stringify({ message }),
};

const PROTOBUF_FORMAT: Format = {
  contentType: 'application/x-protobuf',
  decode: decodeRequest,
  accepted: encodeResponse,
  refused: encodeStatus,
};

export function formatOf({ headers }: IncomingMessage): Format | undefined {
  const type = headers['content-type']?.split(';')[0]?.trim().toLowerCase();
  return [JSON_FORMAT, PROTOBUF_FORMAT].find(({ contentType }) => contentType === type);
}
