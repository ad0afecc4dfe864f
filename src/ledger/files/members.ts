// The record is gzip with one member for each request. A member's header states its length, as BGZF's does, so that
// one request can be read from the middle of a file. Any gzip tool reads the whole as JSON Lines.
import { type FileHandle, open } from 'node:fs/promises';
import { gunzipSync, gzipSync } from 'node:zlib';
import { MAX_STORED_BYTES, MIB } from './request.js';

/** RFC 1952's header with one extra field, `SL`. The field's four bytes follow. */
const MARK = Buffer.from('1f8b08040000000000ff0800534c0400', 'hex');
const HEADER_BYTES = MARK.length + 4;
const PLAIN_HEADER_BYTES = 10;
const CHUNK = { chunkSize: MIB / 4 };

/** The bytes of a file from `position` up to `end`. Without `text` they are damaged, or `torn` by a failed write. */
export interface Member {
  position: number;
  end: number;
  text?: Buffer;
  torn?: boolean;
}

export function packMember(text: Buffer): Buffer {
  // Level 2 takes half the time, and a fifth more room.
  const body = gzipSync(text, { level: 5 }).subarray(PLAIN_HEADER_BYTES);
  const member = Buffer.concat([MARK, Buffer.alloc(4), body]);
  member.writeUInt32LE(member.length, MARK.length);
  return member;
}

/** Looks past the first bytes, which may be the damaged ones, and takes a first header that is torn. */
export async function hasMembers(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    const start = await bytesAt(file, 0, MARK.length);
    return (start.length > 0 && startsLikeMember(start)) || (await bytesAt(file, 0, MIB)).includes(MARK);
  } finally {
    await file.close();
  }
}

/** A damaged member costs only itself. */
export async function* readMembers(path: string, from = 0): AsyncGenerator<Member> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    for (let position = from; position < size; ) {
      const member = await memberAt(file, position, size);
      yield member;
      position = member.end;
    }
  } finally {
    await file.close();
  }
}

async function memberAt(file: FileHandle, position: number, size: number): Promise<Member> {
  const header = await bytesAt(file, position, HEADER_BYTES);
  const statedEnd = header.length < HEADER_BYTES ? Infinity : position + header.readUInt32LE(MARK.length);
  const stated = statedEnd <= size && startsLikeMember(header) && (await unpack(file, position, statedEnd));
  if (stated) return { position, end: statedEnd, text: stated };

  // Only the length may be wrong, or `cat` may have added gzip of another kind.
  const end = await nextMark(file, position + 1, size);
  const torn = end === size && statedEnd > size && startsLikeMember(header);
  return { position, end, text: await unpack(file, position, end), torn };
}

async function unpack(file: FileHandle, position: number, end: number): Promise<Buffer | undefined> {
  if (end - position > MAX_STORED_BYTES || end === position) return undefined;
  const packed = await bytesAt(file, position, end - position);
  try {
    return gunzipSync(packed, { ...CHUNK, maxOutputLength: MAX_STORED_BYTES });
  } catch {
    return undefined;
  }
}

async function nextMark(file: FileHandle, from: number, size: number): Promise<number> {
  for (let position = from; position < size; position += MIB) {
    const index = (await bytesAt(file, position, MIB + MARK.length)).indexOf(MARK);
    if (index >= 0) return Math.min(position + index, size);
  }
  return size;
}

function startsLikeMember(bytes: Buffer): boolean {
  const length = Math.min(bytes.length, MARK.length);
  return bytes.subarray(0, length).equals(MARK.subarray(0, length));
}

async function bytesAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(length), position });
  return buffer.subarray(0, bytesRead);
}
