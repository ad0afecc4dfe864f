import { type Database, literal, literals } from './database.js';
import type { Outline } from './outline.js';
import { readOutlines } from './outline-text.js';
import type { Segments } from './segments.js';
import { listText, traceHash } from './tables.js';
import { addsTo, type Trace } from './trace.js';

/** A trace is worked out whole whenever it grows, so a longer one is kept in parts of this size. */
export const MAX_TRACE_SPANS = 50_000;

interface StoredTrace extends Trace {
  key: number;
}

/** The stored traces that meet a condition, oldest first, a bounded number of spans at a time. */
export async function* storedTraces(database: Database, condition: string): AsyncGenerator<StoredTrace[]> {
  const found = await database.all<{ key: number; spans: number }>(
    `SELECT key, spans FROM store.traces WHERE ${condition} ORDER BY key`,
  );
  let keys: number[] = [];
  let spans = 0;
  for (const [index, trace] of found.entries()) {
    keys.push(trace.key);
    spans += trace.spans;
    if (spans < MAX_TRACE_SPANS / 2 && index < found.length - 1) continue;
    const rows = await database.all<{ key: number; id: string; outlines: string }>(
      `SELECT key, trace_id AS id, outlines FROM store.traces WHERE key IN (${literals(keys)})`,
    );
    yield rows.sort((a, b) => a.key - b.key).map((row) => ({ ...row, outlines: readOutlines(row.id, row.outlines) }));
    [keys, spans] = [[], 0];
  }
}

export const withIds = (traceIds: Iterable<string>): string => `hash IN (${literals(Array.from(traceIds, traceHash))})`;

/** Joins outlines, by trace id, to what is stored of their traces. It empties `arrived`. */
export async function addToTraces(database: Database, segments: Segments, arrived: Map<string, Outline[]>) {
  for await (const stored of storedTraces(database, withIds(arrived.keys()))) {
    const grown = stored.filter((trace) => arrived.has(trace.id) && grow(trace, arrived));
    await segments.replace(keysOf(grown), grown);
  }
  const fresh: Trace[] = [];
  for (const id of arrived.keys()) {
    while (arrived.has(id)) {
      const trace = { id, outlines: [] };
      grow(trace, arrived);
      fresh.push(trace);
    }
  }
  await segments.replace([], fresh);
}

/** Takes the outlines that belong in this part of a trace: copies of its spans, and others while it has room. */
function grow(trace: Trace, arrived: Map<string, Outline[]>): boolean {
  const before = trace.outlines.length;
  // Each sender has its own ids and its own room, so that no tenant can push another's spans out.
  const bySender = new Map<string | undefined, Map<string, Outline[]>>();
  function copiesOf({ sender }: Outline): Map<string, Outline[]> {
    if (!bySender.has(sender)) bySender.set(sender, new Map());
    return bySender.get(sender) as Map<string, Outline[]>;
  }
  const keep = (outline: Outline) =>
    copiesOf(outline).get(outline.spanId)?.push(outline) ?? copiesOf(outline).set(outline.spanId, [outline]);
  trace.outlines.forEach(keep);
  const left: Outline[] = [];
  for (const outline of arrived.get(trace.id) ?? []) {
    const copies = copiesOf(outline);
    const known = copies.get(outline.spanId);
    if (!known && copies.size >= MAX_TRACE_SPANS) left.push(outline);
    else if (!known || addsTo(known, outline)) {
      keep(outline);
      trace.outlines.push(outline);
    }
  }
  if (left.length > 0) arrived.set(trace.id, left);
  else arrived.delete(trace.id);
  return trace.outlines.length > before;
}

/** Takes out of the index all that came from one file. */
export async function removeFromTraces(database: Database, segments: Segments, file: number): Promise<void> {
  const own = literal(listText([file]));
  const whole = await database.all<{ key: number }>(`SELECT key FROM store.traces WHERE files = ${own}`);
  await segments.replace(keysOf(whole), []);
  for await (const stored of storedTraces(database, `contains(files, ${own})`)) {
    const rest = stored.map(({ id, outlines }) => ({ id, outlines: outlines.filter((each) => each.file !== file) }));
    await segments.replace(keysOf(stored), rest);
  }
}

const keysOf = (traces: { key: number }[]): number[] => traces.map(({ key }) => key);
