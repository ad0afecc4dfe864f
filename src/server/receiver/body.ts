import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { MIB } from '../../ledger/files/request.js';
import { Refusal } from '../refusal.js';

const MAX_BODY_BYTES = 16 * MIB;
const MAX_HELD_BYTES = 8 * MAX_BODY_BYTES;

const tooLarge = (when = ''): Refusal =>
  new Refusal(413, `The body is larger than ${MAX_BODY_BYTES / MIB} MiB${when}; send smaller batches`);

/** Limits each body, and all that are arriving at once, which hono's `bodyLimit` would buffer without counting. */
export class BodyReader {
  #heldBytes = 0;

  async read(request: IncomingMessage): Promise<Buffer> {
    const encoding = request.headers['content-encoding']?.toLowerCase() || 'identity';
    if (encoding !== 'gzip' && encoding !== 'identity') {
      throw new Refusal(415, 'Content-Encoding must be gzip or absent');
    }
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
      const body = Buffer.concat(chunks);
      return encoding === 'gzip' ? await decompress(body) : body;
    } finally {
      this.#heldBytes -= size;
    }
  }
}

async function decompress(body: Buffer): Promise<Buffer> {
  try {
    return await promisify(gunzip)(body, { maxOutputLength: MAX_BODY_BYTES, chunkSize: MIB / 4 });
  } catch (error) {
    if (error instanceof RangeError) throw tooLarge(' after decompression');
    throw new Refusal(400, `The body is not valid gzip: ${(error as Error).message}`);
  }
}
