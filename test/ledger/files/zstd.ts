const MAX_BLOCK = 128 * 1024;

/**
 * A frame of RFC 8878 that states no size, since Node 20 cannot write zstd. A block that repeats one byte is
 * run-length coded, and any other is stored.
 */
export function zstdOf(bytes: Buffer): Buffer {
  const parts = [Buffer.from('28b52ffd0038', 'hex')];
  for (let start = 0; start === 0 || start < bytes.length; start += MAX_BLOCK) {
    const block = bytes.subarray(start, start + MAX_BLOCK);
    const isRun = block.length > 1 && block.subarray(1).equals(block.subarray(0, -1));
    const header = Buffer.alloc(3);
    header.writeUIntLE((block.length << 3) | (isRun ? 2 : 0) | (start + MAX_BLOCK >= bytes.length ? 1 : 0), 0, 3);
    parts.push(header, Buffer.from(isRun ? block.subarray(0, 1) : block));
  }
  return Buffer.concat(parts);
}
