import { expect, test } from 'vitest';
import { decimalsFor, dollars, runDuration } from '../../src/ui/format.js';

test('a lower bound is rounded down, and no further', () => {
  expect([2.999, 1.15, 0.0042759].map((usd) => dollars(usd, undefined, true))).toEqual([
    '≥ $2.99',
    '≥ $1.15',
    '≥ $0.004275',
  ]);
  expect(runDuration({ duration: 1999, rootMissing: true })).toBe('≥ 1.99 s');
});

test('a column has one number of decimals, with which nothing reads as free', () => {
  const column = (...amounts) => amounts.map((usd) => dollars(usd, decimalsFor(amounts)));
  expect(column(12, 0)).toEqual(['$12.00', '$0.00']);
  expect(column(12, 0.5)).toEqual(['$12.000000', '$0.500000']);
  expect(column(1, 0.00000002)).toEqual(['$1.00000000', '$0.00000002']);
});
