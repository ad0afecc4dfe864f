import { createHash } from 'node:crypto';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import { expect, test } from 'vitest';
import { freezeLike } from '../../../../src/adapters/ag-ui/state/freeze.js';
import { StateHasher } from '../../../../src/adapters/ag-ui/state/state-hasher.js';
import { diff } from '../../../../src/core/json/diff.js';

const name = fc.oneof(
  fc.constantFrom('', '~', '/', '~1', '-', '0', '10', '9', 'é', '😀', 'a'),
  fc.stringMatching(/^[a-z]{3}$/),
);
// Long texts and lists, so that states span several of the hasher's blocks.
const long = fc.tuple(fc.constantFrom('x', 'é"', '😀'), fc.nat(5000)).map(([text, times]) => text.repeat(times));
const rows = fc.nat(300).map((length) => Array.from({ length }, (_, id) => ({ id, text: 'row'.repeat(id % 40) })));
const table = rows.map((list) => Object.fromEntries(list.map((row) => [`k${row.id}`, row])));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(fc.constant(null), fc.boolean(), fc.integer(), fc.string(), long),
    rows,
    table,
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(name, tie('value'), { maxKeys: 4, noNullPrototype: true }),
  ),
}));
const edit = fc.record({
  route: fc.array(fc.nat(), { maxLength: 3 }),
  how: fc.constantFrom('replace', 'insert', 'remove', 'append'),
  name,
  value,
});

function applyEdit(state, { route: [step, ...route], how, name, value }) {
  if (step === undefined || typeof state !== 'object' || state === null) return value;
  const entries = Object.entries(state);
  const at = step % Math.max(entries.length, 1);
  if (route.length > 0 && entries[at]) entries[at][1] = applyEdit(entries[at][1], { route, how, name, value });
  else if (how === 'remove') entries.splice(at, 1);
  else entries.splice(how === 'append' ? entries.length : at, how === 'replace' ? 1 : 0, [name, value]);
  return Array.isArray(state) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

test('over any series of edits, snapshots equal their input, hashes follow RFC 8785 and patches replay', () => {
  const property = fc.property(value, fc.array(fc.tuple(edit, fc.boolean()), { maxLength: 12 }), (first, edits) => {
    const hasher = new StateHasher();
    let state = freezeLike(first);
    hasher.hash(state);
    for (const [change, asCopy] of edits) {
      const edited = applyEdit(state, change);
      const next = freezeLike(asCopy ? structuredClone(edited) : edited, state);
      const text = canonicalize(edited);
      expect(canonicalize(next)).toBe(text);
      const hash = createHash('sha256').update(typeof edited === 'string' ? edited : text);
      expect(hasher.hash(next)).toBe(`sha256:${hash.digest('hex')}`);
      const patch = structuredClone(diff(state, next));
      expect(canonicalize(jsonPatch.applyPatch(structuredClone(state), patch).newDocument)).toBe(text);
      state = next;
    }
  });
  fc.assert(property, { seed: 5, numRuns: 200 });
});

test.each([
  [[1, 2, 3], [0, 1, 2, 3], { op: 'add', path: '/0', value: 0 }],
  [[{ a: 1 }, { a: 2 }, { a: 3 }], [{ a: 1 }, { a: 3 }], { op: 'remove', path: '/1' }],
  [{ 'a/b~': { n: 1 } }, { 'a/b~': { n: 2 } }, { op: 'replace', path: '/a~1b~0/n', value: 2 }],
  [{}, [], { op: 'replace', path: '', value: [] }],
])('one change from %j to %j is one operation', (before, after, operation) => {
  expect(diff(before, after)).toEqual([operation]);
});
