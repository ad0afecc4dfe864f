import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diff } from '../../../src/core/json/diff.js';
import { applyPatch } from '../../../src/core/json/patch.js';

const { state } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.integer(),
    fc.constant(null),
    fc.array(tie('value'), { maxLength: 4 }),
    tie('state'),
  ),
  state: fc.dictionary(fc.constantFrom('a', 'b', 'a/b', '~', '0'), tie('value'), { noNullPrototype: true }),
}));

test('the diff of two states leads from the one to the other', () => {
  const leads = fc.property(state, state, (before, after) => {
    expect(applyPatch(structuredClone(before), diff(before, after))).toEqual({
      state: after,
      replaced: expect.any(Array),
    });
  });
  fc.assert(leads, { seed: 1 });
});

test.each([
  [[{ op: 'copy', from: '/a', path: '/b' }], 'unsupported'],
  [[{ op: 'add', path: '/__proto__/x', value: 1 }], 'prototype'],
  [[{ op: 'remove', path: '/missing' }], 'inapplicable'],
  [[null], 'inapplicable'],
  ['text', 'inapplicable'],
])('%j is not applied', (patch, fault) => {
  expect(applyPatch({ a: 1 }, patch)).toEqual({ fault });
});
