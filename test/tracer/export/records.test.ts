import fc from 'fast-check';
import { expect, test } from 'vitest';
import { xxh32 } from '../../../src/tracer/export/spool/checksum.js';
import { addChecksums, readRecords, sourceRecords } from '../../../src/tracer/export/spool/records.js';
import { SpanBuffer } from '../../../src/tracer/export/spool/span-buffer.js';
import { makeSpan } from './spans.js';

// Worked out with the reference library, through Python's xxhash.xxh32_intdigest(text, seed).
test.each([
  ['', 0, 0x2cc5d05],
  ['abc', 1, 0xaa3da8ff],
  ['exactly 16 bytes', 2, 0xa007547e],
  ['The quick brown fox jumps over the lazy dog', 1, 0x234f8471],
])('XXH32 of %j with seed %i', (text, seed, expected) => {
  const bytes = new TextEncoder().encode(`..${text}`);
  expect(xxh32(new DataView(bytes.buffer), 2, bytes.length, seed)).toBe(expected);
});

const buffer = new SpanBuffer();
const parts = [0, 1, 2].flatMap(() => {
  for (let index = 0; index < 10; index++) buffer.add(makeSpan({ attributes: { text: 'õS\u0001'.repeat(index * 3) } }));
  const { sources, records } = buffer.take();
  return [sourceRecords(sources), addChecksums(records), sourceRecords(sources)].map((part) => Buffer.from(part));
});
const file = Buffer.concat(parts);
const hex = (bytes) => Buffer.from(bytes).toString('hex');
const messages = readRecords(file).spans.map(({ message }) => Buffer.from(message));
const records = messages.map((message) =>
  file.subarray(file.indexOf(message) - 16, file.indexOf(message) + message.length),
);

const mutation = fc.record({
  at: fc.nat(file.length),
  remove: fc.oneof(fc.nat(2), fc.nat(600), fc.constant(file.length)),
  insert: fc.oneof(
    fc.uint8Array({ maxLength: 20 }),
    fc.nat(500).map((length) => Buffer.alloc(length)),
    fc.tuple(fc.nat(file.length), fc.nat(400)).map(([from, length]) => file.subarray(from, from + length)),
  ),
});

test('from a mutated file, the reader gives every intact span and nothing else', () => {
  expect(messages).toHaveLength(30);
  const property = fc.property(fc.array(mutation, { minLength: 1, maxLength: 5 }), (mutations) => {
    const mutated = mutations.reduce(
      (bytes, { at, remove, insert }) => Buffer.concat([bytes.subarray(0, at), insert, bytes.subarray(at + remove)]),
      file,
    );
    const intact = messages.filter((_, index) => mutated.includes(records[index]));
    expect(new Set(readRecords(mutated).spans.map(({ message }) => hex(message)))).toEqual(new Set(intact.map(hex)));
  });
  fc.assert(property, { seed: 3, numRuns: 2000 });
}, 60_000);

test('any one changed byte is noticed, and costs at most one span and no resource', () => {
  for (let at = 0; at < file.length; at++) {
    const mutated = Buffer.from(file);
    mutated[at] ^= 1 << (at % 8);
    const { spans, damagedBytes } = readRecords(mutated);
    const whole = spans.filter(({ source }) => source.resource.length > 0);
    expect(damagedBytes > 0 && whole.length >= 29, `byte ${at}`).toBe(true);
  }
}, 60_000);
