import { appendFileSync, createReadStream, statSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { TempFolder } from './temp-folder.js';

interface Readable {
  path: string;
  stream?: AsyncIterable<Buffer>;
}

/** Lets a pipe be read twice: it is copied as it is read now, and this returns the path of the copy. */
export function copyIfPipe(source: Readable, temp: TempFolder, name: string): string {
  if (!source.stream && statSync(source.path).isFile()) return source.path;
  const stream = source.stream ?? createReadStream(source.path);
  const path = join(temp.make(), name);
  appendFileSync(path, '');
  source.stream = (async function* () {
    let isGzip: boolean | undefined;
    for await (const chunk of stream) {
      isGzip ??= chunk[0] === 0x1f;
      appendFileSync(path, isGzip ? chunk : gzipSync(chunk, { level: 1 }));
      yield chunk;
    }
  })();
  return path;
}
