import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { Refusal } from '../../server/receiver/refusal.js';
import type { StoredLine } from '../files/stored-line.js';

const LINES_AT_ONCE = 16;

export interface Place {
  traceId: string;
  id: string;
  line: StoredLine;
}

/** The spans at these places, in their order. Each line is read once. */
export async function readBack(places: readonly Place[]): Promise<OtlpSpan[]> {
  const waiting = new Map(places.map((place, index) => [place.traceId + place.id, index]));
  const lines = new Set(places.map(({ line }) => line)).values();
  const spans = new Array<OtlpSpan>(places.length);

  async function readLines(): Promise<void> {
    for (const line of lines) {
      for (const span of await line.read()) {
        const key = span.traceId + span.spanId;
        const index = waiting.get(key);
        if (index === undefined || places[index]?.line !== line) continue;
        spans[index] = span;
        waiting.delete(key);
      }
    }
  }

  try {
    await Promise.all(Array.from({ length: LINES_AT_ONCE }, readLines));
  } catch (error) {
    throw new Refusal(410, `The file that held these spans cannot be read: ${(error as Error).message}`);
  }
  if (waiting.size > 0) throw new Refusal(410, 'The file that held these spans has changed since it was opened');
  return spans;
}

/** Keeps the last result, since an open page asks for the same run or thread again and again. */
export class LastRead<Key, Result> {
  #key: Key | undefined;
  #result: Promise<Result> | undefined;

  get(key: Key, read: (key: Key) => Promise<Result>): Promise<Result> {
    if (this.#result && key === this.#key) return this.#result;
    this.#key = key;
    this.#result = read(key);
    this.#result.catch(() => {
      this.#result = undefined;
    });
    return this.#result;
  }
}
