import { expect } from 'vitest';
import { recomputeCost } from '../../../src/core/pricing/cost.js';
import { ModelSpan } from '../../../src/tracer/recorder/model-span.js';
import { Source } from '../../../src/tracer/recorder/source.js';
import { startTracing } from '../../support/tracing.js';

/** Records one call, and gives its dollars or else `{ reason, estimate }`. A price must follow from the span's own rates. */
export async function costOf(request, reply, prices = undefined) {
  const tracing = startTracing({ prices });
  new ModelSpan(new Source({ framework: 'loop' }), request).end(reply);
  const [{ attributes }] = await tracing.exported();
  const [{ payload, metadata }] = tracing.ofType('cost.record');
  const usd = payload.cost.api_cost_usd;
  expect(recomputeCost(attributes)).toBe(usd === 'unavailable' ? undefined : usd);
  return usd === 'unavailable' ? { reason: metadata.unpriced_reason, estimate: metadata.estimate_usd } : usd;
}

export const unpriced = (reason, estimate = undefined) => ({ reason, estimate });

/** Ten thousand tokens in and one thousand out. */
export const USAGE = { inputTokens: 10_000, outputTokens: 1000 };
