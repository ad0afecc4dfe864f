import { ZSTDDecoder } from 'zstddec';

const MAGIC = Buffer.from('28b52ffd', 'hex');
/** A frame of one byte. zstddec 0.3 returns no bytes on any failure, so with this in front, success has some. */
const ONE_BYTE = Buffer.concat([MAGIC, Buffer.from('200109000000', 'hex')]);

const decoder = new ZSTDDecoder();

export const isZstd = (bytes: Buffer): boolean => bytes.subarray(0, MAGIC.length).equals(MAGIC);

/** Node 20's zlib has no zstd. This never holds more than `maxBytes`, whatever sizes the frames declare. */
export async function unzstd(packed: Buffer, maxBytes: number): Promise<Buffer> {
  await decoder.init();
  const { buffer, length } = decoder.decode(Buffer.concat([ONE_BYTE, packed]), 1 + maxBytes);
  if (length > 0) return Buffer.from(buffer, 1);
  throw isZstd(packed) ? new RangeError('the zstd data is too large or damaged') : new Error('no zstd frame');
}
