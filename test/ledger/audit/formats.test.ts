import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { IdTable, keyOf } from '../../../src/ledger/audit/id-table.js';
import { spanText } from '../../../src/ledger/audit/seals/leaf.js';
import { leafHash, rootOf } from '../../../src/ledger/audit/seals/merkle.js';
import { parseNote, Signer, Verifier } from '../../../src/ledger/audit/seals/signed-note.js';
import { readRequest } from '../../../src/ledger/files/request.js';
import { request } from '../../cli/helpers.js';

const sha = (...parts) =>
  createHash('sha256')
    .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .digest();

/** RFC 9162, section 2.1.1. */
function treeHash(entries) {
  if (entries.length <= 1) return entries.length ? sha([0], entries[0]) : sha();
  let split = 1;
  while (split * 2 < entries.length) split *= 2;
  return sha([1], treeHash(entries.slice(0, split)), treeHash(entries.slice(split)));
}

test("a tree of any size has the RFC's root", () => {
  fc.assert(
    fc.property(fc.array(fc.string(), { maxLength: 70, size: 'max' }), (entries) => {
      expect(rootOf(entries.map(leafHash))).toEqual(treeHash(entries));
    }),
    { seed: 17 },
  );
});

test('a note opens only as it was signed, and only with its key', () => {
  const signer = new Signer('example');
  const signed = signer.sign(['one', 2]);
  const verifier = Verifier.parse(signer.verifier.text);
  expect(Signer.parse(`\uFEFF${signer.text}\r\n`)?.sign(['one', 2])).toBe(signed);
  expect(verifier?.hasSigned(parseNote(`\uFEFF${signed.replaceAll('\n', '\r\n')}`))).toBe(true);
  expect(new Signer('example').verifier.hasSigned(parseNote(signed))).toBe(false);
  expect(Verifier.parse(signer.text)).toBeUndefined();
  for (let at = 0; at < signed.length - 1; at++) {
    const edited = signed.slice(0, at) + (signed[at] === 'A' ? 'B' : 'A') + signed.slice(at + 1);
    expect(verifier?.hasSigned(parseNote(edited)), edited).toBe(false);
  }
});

test("a span's sealed text is the documented one, and tells a value from its JSON", () => {
  const textOf = (value) =>
    spanText(
      readRequest(
        request({
          traceId: 'AB'.repeat(16),
          spanId: 'cd'.repeat(8),
          name: 'chat',
          kind: 3,
          startTimeUnixNano: '1000000001',
          endTimeUnixNano: '2000000002',
          status: { code: 2, message: 'no' },
          attributes: [{ key: 'a', value }],
          events: [{ name: 'e', timeUnixNano: '5' }],
        }),
      ).spans[0],
    );
  const start = `[1,"${'ab'.repeat(16)}","${'cd'.repeat(8)}","","chat","1000000001","2000000002",2,"no"`;
  const end = `0,[["e","5",{}]],[],3,"","${sha('{}').toString('base64')}"]`;
  expect(textOf({ kvlistValue: {} })).toBe(`${start},{"a":{}},${end}`);
  expect(textOf({ stringValue: '{}' })).toBe(`${start},{"a":"{}"},${end}`);
});

test('the id table finds every row of a key, through its growth', () => {
  const table = new IdTable(1);
  for (let row = 0; row < 9000; row++) table.set(table.add(keyOf(String(row % 4500))), 0, row);
  for (const number of [0, 1234, 4499]) {
    const key = keyOf(String(number));
    const last = table.find(key);
    expect([table.get(last, 0), table.find(key, last), table.find(key, number)]).toEqual([number + 4500, number, -1]);
  }
  expect(table.find(keyOf('other'))).toBe(-1);
});
