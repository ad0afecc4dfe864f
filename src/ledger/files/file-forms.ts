import { createReadStream, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { type Document, DocumentFinder } from './documents.js';
import { HEAD_BYTES, hasLengths, isProtobuf, requestsWithLengths, wholeRequest } from './formats/protobuf.js';
import { nameOfFile } from './formats/unread.js';
import { LineSplitter } from './lines.js';
import { hasMembers, readMembers } from './members.js';
import { peek } from './peek.js';
import { MIB } from './request.js';

const NO_BYTES = Buffer.alloc(0);

export interface Selection {
  /** Told the size of each chunk that is read, before decompression. */
  onBytes?(count: number): void;
  /** Read in place of the file at `path`, which is then only a name. */
  stream?: AsyncIterable<Buffer>;
  from?: number;
  /** The positions of the documents to read, in order. */
  only?: readonly number[];
}

type Placed = Document & { end?: number };

/** Our record and plain text can be read from the middle. Other files and pipes cannot. */
export async function formOf(path: string): Promise<'members' | 'plain' | 'stream'> {
  if (!statSync(path).isFile()) return 'stream';
  if (await hasMembers(path)) return 'members';
  const file = await open(path);
  const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(HEAD_BYTES) }).finally(() => file.close());
  const head = buffer.subarray(0, bytesRead);
  return isGzip(head) || isProtobuf(head) || hasLengths(head) || nameOfFile(head) ? 'stream' : 'plain';
}

export async function* documentsIn(path: string, options: Selection): AsyncGenerator<Placed> {
  const { stream, onBytes, from = 0, only } = options;
  const form = stream ? 'stream' : await formOf(path);
  if (form === 'stream') {
    const chunks = counted(stream ?? createReadStream(path, { highWaterMark: MIB }), onBytes);
    const wanted = only && new Set(only);
    for await (const document of documentsInStream(chunks)) {
      if (wanted?.has(document.position) ?? true) yield document;
      if (only && document.position >= (only.at(-1) ?? 0)) return;
    }
    return;
  }
  const read = form === 'members' ? documentsInMembers : documentsInText;
  if (!only) yield* read(path, from, false, onBytes);
  for (const position of only ?? []) yield* read(path, position, true);
}

async function* documentsInText(path: string, start: number, one: boolean, onBytes?: Selection['onBytes']) {
  const chunks = counted(createReadStream(path, { start, highWaterMark: one ? MIB / 4 : MIB }), onBytes);
  for await (const document of documentsOf(chunks)) {
    const position = start + document.position;
    yield { ...document, position, end: position + document.bytes.length };
    if (one) return;
  }
}

async function* documentsInMembers(path: string, from: number, one: boolean, onBytes?: Selection['onBytes']) {
  let number = 0;
  for await (const { position, end, text, torn } of readMembers(path, from)) {
    onBytes?.(end - position);
    if (text) {
      for await (const document of documentsOf([text])) yield { ...document, position, end, number: ++number };
    } else {
      const fault = torn ? 'the last line is incomplete' : `${end - position} bytes of damaged gzip data`;
      yield { bytes: NO_BYTES, position, number: ++number, fault, torn };
    }
    if (one) return;
  }
}

async function* documentsOf(chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<Document> {
  const finder = new DocumentFinder();
  const lines = new LineSplitter();
  for await (const chunk of chunks) {
    for (const line of lines.push(chunk)) for (const document of finder.push(line)) yield document;
  }
  const last = lines.end();
  if (last) yield* finder.push(last);
  yield* finder.end();
}

/** Goes by the first bytes, because standard input has no name. */
async function* documentsInStream(source: AsyncIterable<Buffer>): AsyncGenerator<Document> {
  const packed = await peek(source, HEAD_BYTES);
  // A failure destroys the gunzip stream, which is how the reader learns of it.
  const gunzip = () => pipeline(packed.chunks, createGunzip({ chunkSize: MIB / 4 }), () => {});
  const { head, chunks, close } = isGzip(packed.head) ? await peek(gunzip(), HEAD_BYTES) : packed;
  try {
    const unread = nameOfFile(head);
    if (hasLengths(head)) yield* requestsWithLengths(chunks);
    else if (isProtobuf(head)) yield* wholeRequest(chunks);
    else if (unread) throw new Error(`This is ${unread}`);
    else yield* documentsOf(chunks);
  } finally {
    await close();
  }
}

async function* counted(chunks: AsyncIterable<Buffer>, onBytes: Selection['onBytes']): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    onBytes?.(chunk.length);
    yield chunk;
  }
}

const isGzip = (head: Buffer): boolean => head.toString('hex', 0, 2) === '1f8b';
