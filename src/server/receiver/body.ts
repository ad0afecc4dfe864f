import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { gunzip, inflate, inflateRaw } from 'node:zlib';
import { MIB } from '../../ledger/files/request.js';
import { unzstd } from '../../ledger/files/zstd.js';
import { Refusal } from '../refusal.js';

const MAX_BODY_BYTES = 16 * MIB;
const MAX_HELD_BYTES = 8 * MAX_BODY_BYTES;
const ZLIB = { maxOutputLength: MAX_BODY_BYTES, chunkSize: MIB / 4 };

/** By `Content-Encoding`. Each throws a RangeError past the limit. */
const DECODERS = new Map<string, (body: Buffer) => Promise<Buffer>>([
  ['identity', async (body) => body],
  ['gzip', (body) => promisify(gunzip)(body, ZLIB)],
  ['deflate', inflateEither],
  // The collector's other name for it.
  ['zlib', inflateEither],
  ['zstd', (body) => unzstd(body, MAX_BODY_BYTES)],
]);

const tooLarge = (when = ''): Refusal =>
  new Refusal(413, `The body is larger than ${MAX_BODY_BYTES / MIB} MiB${when}; send smaller batches`);

/** Limits each body, and all that are arriving at once, which hono's `bodyLimit` would buffer without counting. */
export class BodyReader {
  #heldBytes = 0;

  async read(request: IncomingMessage): Promise<Buffer> {
    const encoding = request.headers['content-encoding']?.toLowerCase() || 'identity';
    const decode = DECODERS.get(encoding);
    if (!decode) throw new Refusal(415, 'Content-Encoding must be gzip, deflate, zstd or absent');
    if (Number(request.headers['content-length']) > MAX_BODY_BYTES) throw tooLarge();
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      // Destroying the request would close the socket before the sender has read why.
      for await (const chunk of request.iterator({ destroyOnReturn: false })) {
        size += chunk.length;
        this.#heldBytes += chunk.length;
        if (size > MAX_BODY_BYTES) throw tooLarge();
        if (this.#heldBytes > MAX_HELD_BYTES) {
          throw new Refusal(503, 'Too many large requests at once', { 'retry-after': '1' });
        }
        chunks.push(chunk);
      }
      return await decode(Buffer.concat(chunks)).catch((error) => refuseUndecoded(error, encoding));
    } finally {
      this.#heldBytes -= size;
    }
  }
}

/** RFC 9110, 8.4.1.2: deflate has zlib's wrapper, which some senders leave out. */
function inflateEither(body: Buffer): Promise<Buffer> {
  const isWrapped = body.length > 1 && (body.readUInt16BE() & 0x0f00) === 0x0800 && body.readUInt16BE() % 31 === 0;
  return promisify(isWrapped ? inflate : inflateRaw)(body, ZLIB);
}

function refuseUndecoded(error: Error, encoding: string): never {
  if (!(error instanceof RangeError)) throw new Refusal(400, `The body is not valid ${encoding}: ${error.message}`);
  throw tooLarge(encoding === 'zstd' ? ' after decompression, or is damaged' : ' after decompression');
}
