import protobuf, { type Reader } from 'protobufjs/minimal.js';

type Message = Record<string, unknown>;
type LimitedReader = Reader & { messagesLeft: number };
type Read = (reader: LimitedReader, depth: number) => unknown;
type Field = [name: string, read: Read, repeated?: true];

const MAX_DEPTH = 100;
// An empty message is two bytes on the wire and over a hundred in memory.
const MAX_MESSAGES = 2_000_000;

const bytes = (reader: Reader): Buffer => reader.bytes() as Buffer;
const text: Read = (reader) => reader.string();
const id: Read = (reader) => bytes(reader).toString('hex');
const count: Read = (reader) => reader.uint32();
const flags: Read = (reader) => reader.fixed32();
const time: Read = (reader) => String(BigInt(reader.fixed32()) | (BigInt(reader.fixed32()) << 32n));
const int64: Read = (reader) => {
  const { low, high } = reader.int64();
  return String((BigInt(high) << 32n) | BigInt(low >>> 0));
};
const double: Read = (reader) => {
  const value = reader.double();
  return Number.isFinite(value) ? value : String(value);
};
const bool: Read = (reader) => reader.bool();

const LENGTH_DELIMITED = 2;
const WIRE_TYPES = new Map([
  [count, 0],
  [int64, 0],
  [bool, 0],
  [time, 1],
  [double, 1],
  [flags, 5],
]);

function fieldsOf(fields: Record<number, Field>): (reader: LimitedReader, end: number, depth: number) => Message {
  const lists = Object.values(fields).flatMap(([name, , repeated]) => (repeated ? name : []));
  const wireTypes: number[] = [];
  for (const [number, [, read]] of Object.entries(fields))
    wireTypes[Number(number)] = WIRE_TYPES.get(read) ?? LENGTH_DELIMITED;
  return (reader, end, depth) => {
    if (depth > MAX_DEPTH) throw new RangeError(`The message is nested more than ${MAX_DEPTH} deep`);
    if (--reader.messagesLeft < 0) throw new RangeError(`The message has more than ${MAX_MESSAGES} parts`);
    const result: Message = {};
    for (const name of lists) result[name] = [];
    while (reader.pos < end) {
      const tag = reader.uint32();
      const field = fields[tag >>> 3];
      if (!field) reader.skipType(tag & 7, 0, tag >>> 3);
      else if ((tag & 7) !== wireTypes[tag >>> 3]) throw new TypeError(`${field[0]} has the wrong wire type`);
      else if (field[2]) (result[field[0]] as unknown[]).push(field[1](reader, depth + 1));
      else result[field[0]] = field[1](reader, depth + 1);
    }
    if (reader.pos > end) throw new RangeError('A field runs past the end of its message');
    return result;
  };
}

function message(fields: Record<number, Field>): Read {
  const read = fieldsOf(fields);
  return (reader, depth) => read(reader, reader.uint32() + reader.pos, depth);
}

const nestedValue: Read = (reader, depth) => anyValue(reader, depth);
const keyValue = message({ 1: ['key', text], 2: ['value', nestedValue] });
const anyValue = message({
  1: ['stringValue', text],
  2: ['boolValue', bool],
  3: ['intValue', int64],
  4: ['doubleValue', double],
  5: ['arrayValue', message({ 1: ['values', nestedValue, true] })],
  6: ['kvlistValue', message({ 1: ['values', keyValue, true] })],
  7: ['bytesValue', (reader) => bytes(reader).toString('base64')],
});
const attributes: Field = ['attributes', keyValue, true];
const droppedAttributes: Field = ['droppedAttributesCount', count];
const context: Record<number, Field> = { 1: ['traceId', id], 2: ['spanId', id], 3: ['traceState', text] };

const span = message({
  ...context,
  4: ['parentSpanId', id],
  5: ['name', text],
  6: ['kind', count],
  7: ['startTimeUnixNano', time],
  8: ['endTimeUnixNano', time],
  9: attributes,
  10: droppedAttributes,
  11: ['events', message({ 1: ['timeUnixNano', time], 2: ['name', text], 3: attributes, 4: droppedAttributes }), true],
  12: ['droppedEventsCount', count],
  13: ['links', message({ ...context, 4: attributes, 5: droppedAttributes, 6: ['flags', flags] }), true],
  14: ['droppedLinksCount', count],
  15: ['status', message({ 2: ['message', text], 3: ['code', count] })],
  16: ['flags', flags],
});
const scopeSpans = message({
  1: ['scope', message({ 1: ['name', text], 2: ['version', text], 3: attributes, 4: droppedAttributes })],
  2: ['spans', span, true],
  3: ['schemaUrl', text],
});
const resourceSpans = message({
  1: ['resource', message({ 1: attributes, 2: droppedAttributes })],
  2: ['scopeSpans', scopeSpans, true],
  3: ['schemaUrl', text],
});

const decode = (body: Buffer, fields: Record<number, Field>): Message =>
  fieldsOf(fields)(Object.assign(protobuf.Reader.create(body), { messagesLeft: MAX_MESSAGES }), body.length, 0);

/** A protobuf `ExportTraceServiceRequest` in the shape of OTLP JSON. Throws if it is malformed. */
export const decodeRequest = (body: Buffer) =>
  decode(body, { 1: ['resourceSpans', resourceSpans, true] }) as { resourceSpans: unknown[] };

/** A protobuf `ExportTraceServiceResponse` in the shape of OTLP JSON. Throws if it is malformed. */
export const decodeResponse = (body: Buffer): Message =>
  decode(body, { 1: ['partialSuccess', message({ 1: ['rejectedSpans', int64], 2: ['errorMessage', text] })] });

/** A protobuf `google.rpc.Status`, which is the body of a refusal. Throws if it is malformed. */
export const decodeStatus = (body: Buffer): Message => decode(body, { 2: ['message', text] });
