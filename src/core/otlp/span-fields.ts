import type { Attributes, AttributeValue } from '@opentelemetry/api';
import protobuf, { type Reader } from 'protobufjs/minimal.js';
import { createWriter, writeAttributes } from './encode.js';

const ATTRIBUTES = 9;
const EVENTS = 11;
const RESOURCE_ATTRIBUTES = 1;

/** One field of a message, tag included. `key` and `value` are set if it is an attribute. */
interface Field {
  number: number;
  bytes: Uint8Array;
  key?: string;
  value?: AttributeValue;
}

/** An encoded span, opened just far enough to change its attributes. Maps and bytes read as undefined. */
export interface SpanFields {
  attributes: Attributes;
  events: Field[];
  fields: Field[];
}

export function readSpanFields(message: Uint8Array): SpanFields {
  const fields = readFields(message, ATTRIBUTES);
  return { fields, attributes: attributesOf(fields), events: fields.filter(({ number }) => number === EVENTS) };
}

/** The attributes in the fields of a `ResourceSpans`, as `encodeResource` gives them. */
export function readResourceAttributes(resourceSpans: Uint8Array): Attributes {
  const reader = protobuf.Reader.create(resourceSpans);
  if (reader.len === 0) return {};
  reader.uint32();
  return attributesOf(readFields(reader.bytes(), RESOURCE_ATTRIBUTES));
}

/** The span with these attributes and no events. All that is unchanged keeps its bytes. */
export function rewriteSpan({ fields }: SpanFields, attributes: Attributes): Uint8Array {
  const writer = createWriter(1024);
  const changed = { ...attributes };
  for (const { number, bytes, key, value } of fields) {
    if (number === EVENTS || (key !== undefined && (!(key in attributes) || attributes[key] !== value))) continue;
    writer.raw(bytes);
    if (key !== undefined) changed[key] = undefined;
  }
  writeAttributes(writer, ATTRIBUTES, changed);
  return writer.finish();
}

function attributesOf(fields: Field[]): Attributes {
  const attributes: Attributes = {};
  for (const { key, value } of fields) if (key !== undefined) attributes[key] = value;
  return attributes;
}

function readFields(message: Uint8Array, attributeField: number): Field[] {
  const reader = protobuf.Reader.create(Buffer.from(message.buffer, message.byteOffset, message.length));
  const fields: Field[] = [];
  while (reader.pos < reader.len) {
    const start = reader.pos;
    const tag = reader.uint32();
    const attribute = tag >>> 3 === attributeField ? readKeyValue(reader) : void reader.skipType(tag & 7);
    const bytes = message.subarray(start, reader.pos);
    fields.push({ number: tag >>> 3, bytes, key: attribute?.key, value: attribute?.value });
  }
  return fields;
}

/** Our encoder always writes the key and then the value. */
function readKeyValue(reader: Reader): { key: string; value?: AttributeValue } {
  reader.uint32();
  reader.uint32();
  const key = reader.string();
  return { key, value: readValue(reader) as AttributeValue };
}

/** An `AnyValue`, from its tag on. */
function readValue(reader: Reader): unknown {
  reader.uint32();
  const end = reader.uint32() + reader.pos;
  const type = reader.pos < end ? reader.uint32() >>> 3 : 0;
  let value: unknown;
  if (type === 1) value = reader.string();
  else if (type === 2) value = reader.bool();
  else if (type === 3) value = protobuf.util.LongBits.from(reader.int64()).toNumber();
  else if (type === 4) value = reader.double();
  else if (type === 5) {
    const items: unknown[] = [];
    for (reader.uint32(); reader.pos < end; ) items.push(readValue(reader));
    value = items;
  }
  reader.pos = end;
  return value;
}
