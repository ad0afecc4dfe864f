import { createHash } from 'node:crypto';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashContext } from '../../../src/index.js';

// Each digest is from `printf '<text>' | sha256sum`.
test.each([
  ['', '', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855'],
  ['héllo ☃', 'héllo ☃', 'c3a3e84b30327c8e3f04a788d8b68da3fd94c22353c5a30e3fe6ca7ebde3ab3f'],
  [
    '{"a":[1,2.5,null],"b":"x"}',
    { b: 'x', a: [1.0, 2.5, null], c: undefined },
    '6739d783db2ab3fd0e308ed566ca042752f3cab5f9516e0e6d9e411041c24c13',
  ],
  [
    '{"10":1,"2":2,"a":1e+21}',
    { a: 1e21, 2: 2, 10: 1 },
    'c18b9255e2ad3bdd2e8982f723382a5d6eb7f71b3362667b0711bf7ff3fb66f4',
  ],
])('hashes to the digest of %j', (_text, value, digest) => {
  expect(hashContext(value)).toBe(`sha256:${digest}`);
});

test('agrees with another RFC 8785 implementation', () => {
  const property = fc.property(fc.jsonValue({ stringUnit: 'binary' }), (json) => {
    const value = JSON.parse(JSON.stringify([json]));
    expect(hashContext(value)).toBe(`sha256:${createHash('sha256').update(canonicalize(value)).digest('hex')}`);
  });
  fc.assert(property, { seed: 8785, numRuns: 500 });
});

test('gives a hash for anything at all', () => {
  const anything = fc.anything({
    withBigInt: true,
    withMap: true,
    withSet: true,
    withTypedArray: true,
    withDate: true,
    withBoxedValues: true,
    withNullPrototype: true,
    withSparseArray: true,
  });
  fc.assert(
    fc.property(anything, (value) => /^sha256:[0-9a-f]{64}$/.test(hashContext(value))),
    { seed: 1 },
  );
});

test.each([
  ['maps', new Map([['a', 1]]), new Map([['a', 2]])],
  ['buffers', Buffer.from('a'), Buffer.from('b')],
  ['big integers', [1n], [2n]],
  ['__proto__ fields', JSON.parse('{"__proto__":1}'), JSON.parse('{"__proto__":2}')],
])('tells different %s apart', (_name, one, other) => {
  expect(hashContext(one)).not.toBe(hashContext(other));
});

test('finishes on a value that is very deep, or exponentially large as JSON', () => {
  let deep = {};
  for (let level = 0; level < 100_000; level++) deep = { deep };
  let wide = [];
  for (let level = 0; level < 60; level++) wide = [wide, wide];
  expect([hashContext(deep), hashContext(wide)]).toEqual([
    expect.stringMatching(/^sha256:/),
    expect.stringMatching(/^sha256:/),
  ]);
});
