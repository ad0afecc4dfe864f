import { open } from 'node:fs/promises';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { parseJson, readRequest } from './request.js';

/** A handle on one stored request, so that an index need not keep its content in memory. */
export interface StoredLine {
  /** Reads the request's spans again, in the same order. Rejects if its file has gone or been rewritten. */
  read(): Promise<OtlpSpan[]>;
}

const spansIn = (bytes: Buffer): OtlpSpan[] => readRequest(parseJson(bytes)).spans;

export function lineInFile(path: string, position: number, length: number): StoredLine {
  return {
    async read() {
      const file = await open(path);
      try {
        const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(length), position });
        return spansIn(buffer.subarray(0, bytesRead));
      } finally {
        await file.close();
      }
    },
  };
}

/** For gzip files and pipes, which cannot be read from the middle. */
export function lineInMemory(bytes: Buffer): StoredLine {
  // The copy lets go of zlib's larger output buffer.
  return packedLine(new Uint8Array(deflateRawSync(bytes, { level: 1 })));
}

function packedLine(packed: Uint8Array): StoredLine {
  return { read: async () => spansIn(inflateRawSync(packed)) };
}
