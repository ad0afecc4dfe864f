import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { readRequests } from '../files/read.js';
import { QueryError } from '../query-error.js';
import type { IndexedFile } from './indexed-file.js';
import type { RequestAddress } from './outline.js';
import type { Snapshot } from './span-index.js';

export interface StoredSpan extends RequestAddress {
  traceId: string;
  spanId: string;
}

/** These spans as they were stored, content and all, in the same order. Each request is read once. */
export async function readBack({ files }: Snapshot, wanted: readonly StoredSpan[]): Promise<OtlpSpan[]> {
  const spans = new Map<StoredSpan, OtlpSpan>();
  const fileIds = new Set(wanted.map(({ file }) => file));
  for (const file of files.values()) {
    if (!fileIds.has(file.id)) continue;
    const inFile = wanted.filter((span) => span.file === file.id).sort((a, b) => a.position - b.position);
    await readFrom(file, inFile, spans);
  }
  if (spans.size < wanted.length) throw new QueryError('gone', 'The file that held these spans has changed');
  return wanted.map((span) => spans.get(span) as OtlpSpan);
}

async function readFrom({ path }: IndexedFile, wanted: StoredSpan[], found: Map<StoredSpan, OtlpSpan>) {
  const byKey = new Map(wanted.map((span) => [`${span.position} ${span.traceId}${span.spanId}`, span]));
  const positions = [...new Set(wanted.map(({ position }) => position))];
  function onProblem({ fatal, message }: { fatal?: boolean; message: string }): void {
    if (fatal) throw new QueryError('gone', `The file that held these spans cannot be read: ${message}`);
  }
  for await (const { spans, position } of readRequests(path, { onProblem, only: positions })) {
    for (const span of spans) {
      const stored = byKey.get(`${position} ${span.traceId}${span.spanId}`);
      if (stored && !found.has(stored)) found.set(stored, span);
    }
  }
}
