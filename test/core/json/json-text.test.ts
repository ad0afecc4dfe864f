import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openJsonText, parseExactly } from '../../../src/core/json/json-text.js';

test.each(['9007199254740993', '[-12345678901234567890]', '{"a": 0.12345678901234567891}', '[1e999]', '[1E-999]'])(
  '%s would be rounded, so it stays text',
  (text) => expect(parseExactly(text)).toBe(text),
);

test.each([
  ['{"a":1234567890123456}', { a: 1234567890123456 }],
  ['[1.2345678901234568e-05, 1.50, 1e300]', [1.2345678901234568e-5, 1.5, 1e300]],
  ['["\\",12345678901234567891"]', ['",12345678901234567891']],
])('%s is parsed', (text, value) => expect(parseExactly(text)).toEqual(value));

test('a value that is not edited closes as it was, however its text was spaced or nested', () => {
  const property = fc.property(fc.jsonValue(), fc.nat(3), (json, indent) => {
    const given = { text: JSON.stringify({ inner: JSON.stringify([json], null, indent) }, null, indent) };
    const { value, close } = openJsonText(given);
    expect(Array.isArray(value.text.inner)).toBe(true);
    expect(close(JSON.parse(JSON.stringify(value)))).toEqual(given);
  });
  fc.assert(property, { seed: 15, numRuns: 300 });
});

test('an edit keeps every other number exact, and a string of the same digits a string', () => {
  const property = fc.property(fc.bigInt({ min: 10n ** 17n, max: 10n ** 20n }), fc.string(), (number, note) => {
    const text = (said) => `{"id":${number}1,"ids":[-${number}1,"${number}1"],"note":${JSON.stringify(said)}}`;
    const { value, close } = openJsonText(text('old'));
    expect(value.id).toBe(`${number}1`);
    expect(close({ ...value, note })).toBe(text(note));
  });
  fc.assert(property, { seed: 16, numRuns: 200 });
});

test.each([
  ['a repeated key', '{"a":"unseen","a":1}'],
  ['a repeated key in nested text', JSON.stringify(['{"a":"unseen","a":1}'])],
  ['deep nesting', `${'['.repeat(20_000)}"unseen"${']'.repeat(20_000)}`],
])('what %s hides from the opened value does not come back', (_what, text) => {
  const { value, close } = openJsonText(text);
  expect(close(value)).not.toContain('unseen');
});
