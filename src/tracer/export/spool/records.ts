import { type BufferWriter, createWriter, type EncodedSpan, type SpanSource } from '../../../core/otlp/encode.js';
import { xxh32 } from './checksum.js';

// Format version 1, as docs/delivery.md gives it. Every later release must read it.

/** No UTF-8 text has the byte F5, so nothing in a span's text can pass for a record. */
const MARKER = Buffer.from([0xf5, 0x53, 0x01]);
const MARKER_WORD = MARKER.readUIntLE(0, 3);
const KIND_AT = 3;
const CHECKSUM_AT = 4;
const LENGTH_AT = 8;
const SOURCE_AT = 12;
const HEADER_BYTES = 16;
const SPAN = 1;
const SOURCE = 2;

export interface SpooledSource extends SpanSource {
  /** Unique within a file. */
  id: number;
  /** Settles when `resource` is final. */
  detected?: Promise<void>;
}

export interface SpooledSpan extends EncodedSpan {
  source: SpooledSource;
}

/** Span records, with the sources that they refer to. */
export interface Chunk {
  records: Buffer;
  count: number;
  sources: SpooledSource[];
  /** Nothing in it has a lower one. */
  priority: number;
}

const viewOf = (bytes: Buffer): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
const endOfRecord = (view: DataView, at: number): number => at + HEADER_BYTES + view.getUint32(at + LENGTH_AT, true);
const checksumOf = (view: DataView, at: number): number =>
  xxh32(view, at + LENGTH_AT, endOfRecord(view, at), view.getUint8(at + KIND_AT));

/** Writes a header. The payload follows, and then `endRecord` with the position returned here. */
export function beginRecord(writer: BufferWriter, source: SpooledSource, kind = SPAN): number {
  const start = writer.pos;
  writer.fixed32(MARKER_WORD | (kind << 24));
  writer.fixed32(0).fixed32(0).fixed32(source.id);
  return start;
}

export function endRecord(writer: BufferWriter, start: number): void {
  writer.buf.writeUInt32LE(writer.pos - start - HEADER_BYTES, start + LENGTH_AT);
}

export function chunkOf(spans: SpooledSpan[], priority: number): Chunk {
  const writer = createWriter(spans.reduce((bytes, span) => bytes + HEADER_BYTES + span.message.length, 0));
  for (const { source, message } of spans) {
    const start = beginRecord(writer, source);
    writer.raw(message);
    endRecord(writer, start);
  }
  const sources = [...new Set(spans.map((span) => span.source))];
  return { records: writer.buf, count: spans.length, sources, priority };
}

export function sourceRecords(sources: Iterable<SpooledSource>): Buffer {
  const writer = createWriter(2048);
  for (const source of sources) {
    const start = beginRecord(writer, source, SOURCE);
    writer.fixed32(source.resource.length).raw(source.resource).raw(source.scope);
    endRecord(writer, start);
  }
  return addChecksums(writer.buf.subarray(0, writer.pos));
}

export function addChecksums(records: Buffer): Buffer {
  const view = viewOf(records);
  for (let at = 0; at < records.length; at = endOfRecord(view, at)) {
    view.setUint32(at + CHECKSUM_AT, checksumOf(view, at), true);
  }
  return records;
}

function isIntact(view: DataView, at: number): boolean {
  return (
    at + HEADER_BYTES <= view.byteLength &&
    (view.getUint32(at, true) & 0xffffff) === MARKER_WORD &&
    endOfRecord(view, at) <= view.byteLength &&
    checksumOf(view, at) === view.getUint32(at + CHECKSUM_AT, true)
  );
}

/**
 * The spans in a run of records, skipping from any damage to the next marker. Sources in `known` win over the stored
 * ones. `trusted` is for records that never left memory, and have no checksums.
 */
export function readRecords(bytes: Buffer, known: Iterable<SpooledSource> = [], trusted = false) {
  const view = viewOf(bytes);
  const sources = new Map(Array.from(known, (source) => [source.id, source]));
  const final = new Set(sources.keys());
  const spans: SpooledSpan[] = [];
  let damagedBytes = 0;
  for (let at = 0; at < bytes.length; ) {
    if (!trusted && !isIntact(view, at)) {
      const marker = bytes.indexOf(MARKER, at + 1);
      const next = marker < 0 ? bytes.length : marker;
      damagedBytes += next - at;
      at = next;
      continue;
    }
    const id = view.getUint32(at + SOURCE_AT, true);
    const end = endOfRecord(view, at);
    const payload = new Uint8Array(bytes.buffer, bytes.byteOffset + at + HEADER_BYTES, end - at - HEADER_BYTES);
    // A span whose every source record is lost still travels, with an empty resource and scope.
    const source = sources.get(id) ?? { id, resource: new Uint8Array(), scope: new Uint8Array() };
    sources.set(id, source);
    if (bytes[at + KIND_AT] === SPAN) spans.push({ source, message: payload });
    else if (!final.has(id) && payload.length >= 4) {
      const scopeAt = 4 + view.getUint32(at + HEADER_BYTES, true);
      source.resource = new Uint8Array(payload.subarray(4, scopeAt));
      source.scope = new Uint8Array(payload.subarray(scopeAt));
    }
    at = end;
  }
  return { spans, damagedBytes };
}
