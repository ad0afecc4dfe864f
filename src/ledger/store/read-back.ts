import type { OtlpSpan } from '../../core/otlp/read-json.js';
import type { StoredLine } from '../files/stored-line.js';
import { QueryError } from '../query-error.js';

const LINES_AT_ONCE = 16;

export interface StoredSpan {
  traceId: string;
  id: string;
  line: StoredLine;
}

/** These spans in full, in the same order. Each line is read once. */
export async function readBack(stored: readonly StoredSpan[]): Promise<OtlpSpan[]> {
  const waiting = new Map(stored.map((each, index) => [each.traceId + each.id, index]));
  const lines = new Set(stored.map(({ line }) => line)).values();
  const spans = new Array<OtlpSpan>(stored.length);

  async function readLines(): Promise<void> {
    for (const line of lines) {
      for (const span of await line.read()) {
        const key = span.traceId + span.spanId;
        const index = waiting.get(key);
        if (index === undefined || stored[index]?.line !== line) continue;
        spans[index] = span;
        waiting.delete(key);
      }
    }
  }

  try {
    await Promise.all(Array.from({ length: LINES_AT_ONCE }, readLines));
  } catch (error) {
    throw new QueryError('gone', `The file that held these spans cannot be read: ${(error as Error).message}`);
  }
  if (waiting.size > 0) throw new QueryError('gone', 'The file that held these spans has changed since it was opened');
  return spans;
}
