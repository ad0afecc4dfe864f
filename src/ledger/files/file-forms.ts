import { createReadStream, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { type Document, DocumentFinder } from './documents.js';
import { LineSplitter } from './lines.js';
import { hasMembers, readMembers } from './members.js';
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

/** Our record and plain text can be read from the middle. Other gzip files and pipes cannot. */
export async function formOf(path: string): Promise<'members' | 'plain' | 'stream'> {
  if (!statSync(path).isFile()) return 'stream';
  if (await hasMembers(path)) return 'members';
  const file = await open(path);
  const { buffer } = await file.read({ buffer: Buffer.alloc(2) }).finally(() => file.close());
  return buffer.toString('hex') === '1f8b' ? 'stream' : 'plain';
}

export async function* documentsIn(path: string, options: Selection): AsyncGenerator<Placed> {
  const { stream, onBytes, from = 0, only } = options;
  const form = stream ? 'stream' : await formOf(path);
  if (form === 'stream') {
    const chunks = await unpack(stream ?? createReadStream(path, { highWaterMark: MIB }), onBytes);
    const wanted = only && new Set(only);
    for await (const document of documentsOf(chunks)) {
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
  const chunks = await unpack(createReadStream(path, { start, highWaterMark: one ? MIB / 4 : MIB }), onBytes);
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
async function unpack(source: AsyncIterable<Buffer>, onBytes: Selection['onBytes']): Promise<AsyncIterable<Buffer>> {
  const iterator = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 2) {
    const { done, value } = await iterator.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  const magic = head.toString('hex', 0, 2);
  async function* all(): AsyncGenerator<Buffer> {
    try {
      if (/^(fffe|feff|7b00|007b)$/.test(magic)) throw new Error('UTF-16 text; save it as UTF-8');
      for (let chunk: Buffer | undefined = head; chunk; chunk = (await iterator.next()).value) {
        onBytes?.(chunk.length);
        yield chunk;
      }
    } finally {
      await iterator.return?.();
    }
  }
  // A failure destroys the gunzip stream, which is how the reader learns of it.
  return magic === '1f8b' ? pipeline(all(), createGunzip({ chunkSize: MIB / 4 }), () => {}) : all();
}
