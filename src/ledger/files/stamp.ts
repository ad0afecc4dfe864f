import { createHash } from 'node:crypto';
import { createReadStream, statSync } from 'node:fs';
import { MIB } from './request.js';

/** Tells whether a file still begins with the bytes that it once had. */
export interface Stamp {
  size: number;
  modified: number;
  digest: string;
}

export async function stampOf(path: string): Promise<Stamp> {
  const { size, mtimeMs } = statSync(path);
  return { size, modified: mtimeMs, digest: await digestOf(path, size) };
}

/** Reads the file only if it has been touched, as by a copy or an append, or if `thorough`. */
export async function stillHolds(path: string, stamp: Stamp, thorough = false): Promise<boolean> {
  try {
    const { size, mtimeMs } = statSync(path);
    if (size === stamp.size && mtimeMs === stamp.modified && !thorough) return true;
    if (size < stamp.size || (await digestOf(path, stamp.size)) !== stamp.digest) return false;
    if (size === stamp.size) stamp.modified = mtimeMs;
    return true;
  } catch {
    return false;
  }
}

async function digestOf(path: string, size: number): Promise<string> {
  const hash = createHash('sha256');
  if (size > 0)
    for await (const chunk of createReadStream(path, { end: size - 1, highWaterMark: MIB })) hash.update(chunk);
  return hash.digest('base64url');
}
