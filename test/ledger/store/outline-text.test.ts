import fc from 'fast-check';
import { expect, test } from 'vitest';
import { outlinesText, readOutlines } from '../../../src/ledger/store/outline-text.js';

const traceId = 'ab'.repeat(16);
const millis = fc.integer({ min: 0, max: 5e9 }).map((nanos) => 1_790_000_000_000 + nanos / 1e6);

const outline = fc
  .record(
    {
      spanId: fc.constantFrom('a', 'b', 'c'),
      startMillis: millis,
      duration: fc.constantFrom(0, 0.25, 1958.288),
      clockError: fc.constantFrom(0, 0, 0.0003, -7),
      rounding: fc.constantFrom(0, 0, -1),
      kind: fc.constantFrom('model', 'tool', undefined, 7, { odd: true }),
      orgId: fc.constantFrom('acme', 'other', '', undefined),
      failed: fc.constantFrom(true, false, undefined),
      input: fc.constantFrom(0, 12, undefined),
      charge: fc.constantFrom({ isCall: true }, { isCall: true, usd: 0.1 }, undefined),
    },
    { requiredKeys: ['spanId', 'startMillis', 'duration', 'clockError', 'rounding'] },
  )
  .map(({ clockError, rounding, ...fields }) => {
    const endMillis = fields.startMillis + fields.duration + clockError;
    return structuredClone({ ...fields, traceId, endMillis, ended: Math.floor(endMillis) + rounding });
  });

test('outlines come back as they were, whatever their neighbours hold', () => {
  const roundTrip = fc.property(fc.array(outline), (outlines) => {
    const text = outlinesText(traceId, outlines);
    expect(readOutlines(traceId, text)).toEqual(outlines);
    // Erasure looks for a tenant's traces in this way.
    expect(text.includes('"acme"')).toBe(outlines.some(({ orgId }) => orgId === 'acme'));
  });
  fc.assert(roundTrip, { seed: 1, numRuns: 300 });
});
