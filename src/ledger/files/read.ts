import { createReadStream, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { isObject } from '../../core/json/json.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { type Document, DocumentFinder } from './documents.js';
import { LineSplitter } from './lines.js';
import { MIB, readRequest } from './request.js';
import { lineInFile, lineInMemory, type StoredLine } from './stored-line.js';

const MAX_BAD_LINES = 1000;
const OTHER_SIGNALS = ['resourceMetrics', 'resourceLogs', 'resourceProfiles'];

export interface FileProblem {
  /** Starts with the file and the line. */
  message: string;
  /** A torn request is only a warning: its writer never acknowledged it, or is still at work. */
  torn?: boolean;
  /** The rest of the file was not read. */
  fatal?: boolean;
}

interface FileRequest {
  spans: OtlpSpan[];
  /** The file and the line. */
  where: string;
  stored(): StoredLine;
}

interface ReadOptions {
  onProblem(problem: FileProblem): void;
  /** Told the size of each chunk that is read, before decompression. */
  onBytes?(count: number): void;
  /** Read in place of the file at `path`, which is then only a name. */
  stream?: AsyncIterable<Buffer>;
}

/** Streams the requests of an OTLP JSON Lines file. Never rejects: what cannot be read goes to `onProblem`. */
export async function* readRequests(path: string, options: ReadOptions): AsyncGenerator<FileRequest> {
  const { onProblem, onBytes, stream } = options;
  let badLines = 0;
  try {
    const { chunks, gzip } = await unpack(stream ?? createReadStream(path, { highWaterMark: MIB }), onBytes);
    const seekable = !gzip && !stream && statSync(path).isFile() ? resolve(path) : undefined;
    for await (const document of documentsOf(chunks)) {
      const where = `${path}:${document.number}`;
      const { spans, fault } = spansOf(document);
      if (fault) onProblem({ message: `${where}: ${fault}`, torn: 'torn' in document });
      if (spans.length > 0) {
        badLines = 0;
        yield { spans, where, stored: () => storedAs(document, seekable) };
      } else if (fault && ++badLines >= MAX_BAD_LINES) {
        throw new Error(`gave up after ${MAX_BAD_LINES} bad lines in a row; is this OTLP JSON Lines?`);
      }
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    onProblem({
      message: `${path}: ${code?.startsWith('Z_') ? `damaged gzip data: ${message}` : message}`,
      fatal: true,
    });
  }
}

function storedAs({ bytes, position }: Document, path: string | undefined): StoredLine {
  return path ? lineInFile(path, position, bytes.length) : lineInMemory(bytes);
}

async function* documentsOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Document> {
  const finder = new DocumentFinder();
  const lines = new LineSplitter();
  for await (const chunk of chunks) {
    for (const line of lines.push(chunk)) for (const document of finder.push(line)) yield document;
  }
  const last = lines.end();
  if (last) yield* finder.push(last);
  yield* finder.end();
}

function spansOf(document: Document): { spans: OtlpSpan[]; fault?: string } {
  if (document.fault !== undefined) return { spans: [], fault: document.fault };
  const { json } = document;
  if (Array.isArray(json)) return { spans: [], fault: "a JSON array; give one request a line, as jq -c '.[]' does" };
  // A collector can write every signal to one file.
  if (isObject(json) && !json.resourceSpans && OTHER_SIGNALS.some((key) => key in json)) return { spans: [] };
  try {
    const { spans, malformed } = readRequest(json);
    return { spans, fault: malformed[0] && `${malformed.length} malformed span(s) skipped: ${malformed[0]}` };
  } catch (error) {
    return { spans: [], fault: (error as Error).message };
  }
}

/** Goes by the first bytes, because standard input has no name. */
async function unpack(
  source: AsyncIterable<Buffer>,
  onBytes: ReadOptions['onBytes'],
): Promise<{ chunks: AsyncIterable<Buffer>; gzip: boolean }> {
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
  const gzip = magic === '1f8b';
  // A failure destroys the gunzip stream, which is how the reader learns of it.
  return { gzip, chunks: gzip ? pipeline(all(), createGunzip({ chunkSize: MIB / 4 }), () => {}) : all() };
}
