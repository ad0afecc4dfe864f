import type { HrTime, SpanContext } from '@opentelemetry/api';
import protobuf, { type Writer } from 'protobufjs/minimal.js';
import QuickLRU from 'quick-lru';
import { total } from '../total.js';
import type { BufferPool } from './buffer-pool.js';
import type { FinishedSpan, SpanResource } from './span.js';

// Field numbers are those of opentelemetry/proto/trace/v1/trace.proto.

const varint = (field: number): number => field << 3;
const fixed64 = (field: number): number => (field << 3) | 1;
const delimited = (field: number): number => (field << 3) | 2;
const fixed32 = (field: number): number => (field << 3) | 5;

const HAS_IS_REMOTE = 0x100;
const IS_REMOTE = 0x200;
/** Each level is up to three nested messages, and common protobuf parsers stop at 100. */
const MAX_VALUE_DEPTH = 24;
/** protobufjs 8.8 (src/writer.js) asks for the room of the longest varint, whatever it writes. */
const WRITER_SLACK = 16;
const SHORT_TEXT = 24;
const MAX_LABEL_LENGTH = 48;
const LABELS_PER_KEY = 6;

interface KnownKey {
  bytes: Uint8Array;
  /** Its first few short values, and the whole attribute with each. */
  labels: string[];
  labelled: Uint8Array[];
}

const knownKeys = new QuickLRU<string, KnownKey>({ maxSize: 1000 });

/** Where spans came from: the fields of `ResourceSpans` and of `ScopeSpans` other than their children. */
export interface SpanSource {
  resource: Uint8Array;
  scope: Uint8Array;
}

export interface EncodedSpan {
  source: SpanSource;
  message: Uint8Array;
}

/** A `ResourceSpans` or `ScopeSpans`, measured before it is written. */
interface Group<Child> {
  fields: Uint8Array;
  children: Child[];
  bytes: number;
}

/** protobufjs's writer, which under Node writes into a Buffer. */
export interface BufferWriter extends Writer {
  buf: Buffer;
}

export function createWriter(capacity: number, pool?: BufferPool): BufferWriter {
  const writer = protobuf.Writer.create() as BufferWriter;
  writer.buf = pool?.take(capacity) ?? Buffer.allocUnsafe(capacity);
  return writer;
}

/** Appends the fields of a `Span` message. */
export function writeSpan(writer: BufferWriter, span: FinishedSpan): void {
  const context = span.spanContext();
  const parent = span.parentSpanContext;
  writeContext(writer, context);
  if (parent?.spanId) writeId(writer, 4, parent.spanId);
  writeText(writer, 5, span.name);
  writeCount(writer, 6, span.kind + 1);
  writeTime(writer, 7, span.startTime);
  writeTime(writer, 8, span.endTime);
  writeSpanAttributes(writer, span);
  writeCount(writer, 10, span.droppedAttributesCount);
  for (const event of span.events) {
    writer.uint32(delimited(11)).fork();
    writeTime(writer, 1, event.time);
    writeText(writer, 2, event.name);
    writeAttributes(writer, 3, event.attributes);
    writeCount(writer, 4, event.droppedAttributesCount);
    writer.ldelim();
  }
  writeCount(writer, 12, span.droppedEventsCount);
  for (const link of span.links) {
    writer.uint32(delimited(13)).fork();
    writeContext(writer, link.context);
    writeAttributes(writer, 4, link.attributes);
    writeCount(writer, 5, link.droppedAttributesCount);
    writeFlags(writer, 6, link.context.traceFlags, link.context.isRemote);
    writer.ldelim();
  }
  writeCount(writer, 14, span.droppedLinksCount);
  writer.uint32(delimited(15)).fork();
  writeText(writer, 2, span.status.message);
  writeCount(writer, 3, span.status.code);
  writer.ldelim();
  writeFlags(writer, 16, context.traceFlags, parent?.isRemote);
}

export function encodeResource(resource: SpanResource): Uint8Array {
  const writer = createWriter(1024);
  writer.uint32(delimited(1)).fork();
  writeAttributes(writer, 1, resource.attributes);
  writer.ldelim();
  writeText(writer, 3, resource.schemaUrl);
  return writer.finish();
}

export function encodeScope(scope: FinishedSpan['instrumentationScope']): Uint8Array {
  const writer = createWriter(128);
  writer.uint32(delimited(1)).fork();
  writeText(writer, 1, scope.name);
  writeText(writer, 2, scope.version);
  writer.ldelim();
  writeText(writer, 3, scope.schemaUrl);
  return writer.finish();
}

/** An `ExportTraceServiceRequest` that gives each resource and scope once. */
export function encodeRequest(spans: EncodedSpan[], pool?: BufferPool): Buffer {
  const scopes = new Map<SpanSource, Group<Uint8Array>>();
  for (const { source, message } of spans) {
    const scope = scopes.get(source) ?? groupOf(source.scope);
    scopes.set(source, addTo(scope, message, message.length));
  }
  const resources: Group<Group<Uint8Array>>[] = [];
  for (const [{ resource }, scope] of scopes) {
    let last = resources.at(-1);
    if (!last || Buffer.compare(last.fields, resource) !== 0) {
      last = groupOf(resource);
      resources.push(last);
    }
    addTo(last, scope, scope.bytes);
  }

  const writer = createWriter(total(resources, ({ bytes }) => fieldSize(bytes)) + WRITER_SLACK, pool);
  for (const resource of resources) {
    writer.uint32(delimited(1)).uint32(resource.bytes).raw(resource.fields);
    for (const scope of resource.children) {
      writer.uint32(delimited(2)).uint32(scope.bytes).raw(scope.fields);
      for (const message of scope.children) writer.uint32(delimited(2)).bytes(message);
    }
  }
  return writer.buf.subarray(0, writer.pos);
}

function groupOf<Child>(fields: Uint8Array): Group<Child> {
  return { fields, children: [], bytes: fields.length };
}

function addTo<Child>(group: Group<Child>, child: Child, childBytes: number): Group<Child> {
  group.children.push(child);
  group.bytes += fieldSize(childBytes);
  return group;
}

function writeContext(writer: BufferWriter, context: SpanContext): void {
  writeId(writer, 1, context.traceId);
  writeId(writer, 2, context.spanId);
  writeText(writer, 3, context.traceState?.serialize());
}

function writeId(writer: BufferWriter, field: number, hex: string): void {
  writer.uint32(delimited(field)).fork();
  writeInPlace(writer, hex, hex.length, 'hex');
  writer.ldelim();
}

function writeText(writer: BufferWriter, field: number, text: string | undefined): void {
  // The SDK passes on whatever a JavaScript caller gave as a name.
  if (text) writeString(writer, field, String(text));
}

function writeString(writer: BufferWriter, field: number, text: string): void {
  writer.uint32(delimited(field));
  if (text.length < SHORT_TEXT) {
    // protobufjs 8.8 (src/util/utf8.js) writes a lone surrogate as invalid UTF-8, which receivers refuse.
    writer.string(text.toWellFormed());
    return;
  }
  // Room for the worst case saves a pass over the text to measure it.
  writer.fork();
  writeInPlace(writer, text, 3 * text.length, 'utf8');
  writer.ldelim();
}

function writeInPlace(writer: BufferWriter, text: string, maxBytes: number, encoding: BufferEncoding): void {
  const needed = writer.pos + maxBytes;
  if (needed > writer.buf.length) {
    const larger = Buffer.allocUnsafe(Math.max(needed, 2 * writer.buf.length));
    writer.buf.copy(larger, 0, 0, writer.pos);
    writer.buf = larger;
  }
  writer.pos += writer.buf.write(text, writer.pos, encoding);
}

function writeCount(writer: BufferWriter, field: number, count: number | undefined): void {
  if (count) writer.uint32(varint(field)).uint32(count);
}

function writeFlags(writer: BufferWriter, field: number, traceFlags: number, remote: boolean | undefined): void {
  writer.uint32(fixed32(field)).fixed32((traceFlags & 0xff) | HAS_IS_REMOTE | (remote ? IS_REMOTE : 0));
}

function writeTime(writer: BufferWriter, field: number, time: HrTime): void {
  // The low word is exact in 32-bit arithmetic, and a double's rounding is far too small to move the high word.
  const low = (Math.imul(time[0], 1e9) + time[1]) >>> 0;
  const high = Math.round((time[0] * 1e9 + time[1] - low) / 2 ** 32);
  writer.uint32(fixed64(field)).fixed32(low).fixed32(high);
}

export function writeAttributes(
  writer: BufferWriter,
  field: number,
  attributes: object = {},
  parents?: object[],
): void {
  for (const key of Object.keys(attributes)) {
    const value = (attributes as Record<string, unknown>)[key];
    if (value === undefined) continue;
    writer.uint32(delimited(field)).fork();
    writeString(writer, 1, key);
    writeValue(writer, 2, value, parents);
    writer.ldelim();
  }
}

/** Copies the bytes of keys and labels seen before. Without that, our added CPU is 6% higher on small Bedrock runs. */
function writeSpanAttributes(writer: BufferWriter, { attributes }: FinishedSpan): void {
  for (const key in attributes) {
    const value = attributes[key];
    if (value === undefined) continue;
    const known = knownKeys.get(key) ?? learnKey(key);
    const label = typeof value === 'string' && value.length <= MAX_LABEL_LENGTH ? value : undefined;
    const index = label === undefined ? -1 : known.labels.indexOf(label);
    if (index >= 0) {
      writer.raw(known.labelled[index] as Uint8Array);
      continue;
    }
    const start = writer.pos;
    writer.uint32(delimited(9)).fork().raw(known.bytes);
    writeValue(writer, 2, value);
    writer.ldelim();
    if (label === undefined || known.labels.length >= LABELS_PER_KEY) continue;
    known.labels.push(label);
    known.labelled.push(new Uint8Array(writer.buf.subarray(start, writer.pos)));
  }
}

/** The size of a delimited field with a number below 16. */
function fieldSize(contentBytes: number): number {
  return 1 + Math.ceil((32 - Math.clz32(contentBytes | 1)) / 7) + contentBytes;
}

function learnKey(key: string): KnownKey {
  const writer = createWriter(64);
  writeString(writer, 1, key);
  const known = { bytes: new Uint8Array(writer.finish()), labels: [], labelled: [] };
  knownKeys.set(key, known);
  return known;
}

/** An `AnyValue`. Null, and whatever OTLP has no type for, is the empty value. */
function writeValue(writer: BufferWriter, field: number, value: unknown, parents?: object[]): void {
  writer.uint32(delimited(field)).fork();
  if (typeof value === 'string') writeString(writer, 1, value);
  else if (typeof value === 'boolean') writer.uint32(varint(2)).bool(value);
  else if (typeof value === 'number') {
    if (Number.isSafeInteger(value)) writer.uint32(varint(3)).int64(value);
    else writer.uint32(fixed64(4)).double(value);
  } else if (typeof value === 'bigint') {
    if (BigInt.asIntN(64, value) !== value) writeText(writer, 1, String(value));
    else
      writer.uint32(varint(3)).int64({ low: Number(value & 0xffffffffn), high: Number(value >> 32n), unsigned: false });
  } else if (value instanceof Uint8Array) writer.uint32(delimited(7)).bytes(value);
  else if (typeof value === 'object' && value !== null) writeNested(writer, value, parents ?? []);
  writer.ldelim();
}

function writeNested(writer: BufferWriter, value: object, parents: object[]): void {
  if (parents.includes(value) || parents.length >= MAX_VALUE_DEPTH) {
    writeText(writer, 1, parents.includes(value) ? '[Circular]' : '[Too deep]');
    return;
  }
  parents.push(value);
  if (Array.isArray(value)) {
    writer.uint32(delimited(5)).fork();
    for (const item of value) writeValue(writer, 1, item, parents);
  } else {
    writer.uint32(delimited(6)).fork();
    writeAttributes(writer, 1, value, parents);
  }
  writer.ldelim();
  parents.pop();
}
