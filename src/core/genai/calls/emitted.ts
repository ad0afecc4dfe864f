import type { CountedCall } from './choose.js';
import type { SpanFacts } from './facts.js';

/** A `model.invoke` and a `cost.record` emitted under one parent with the same token total are one call. */
export function emittedCalls(ended: SpanFacts[]): CountedCall[] {
  const calls: CountedCall[] = [];
  const unpaired = new Map<string, { type: unknown; calls: CountedCall[] }>();
  for (const { emitted, emittedTokens, orgId, traceId, parentId, spanId } of ended) {
    // A cost without tokens is for something other than a model.
    if (!emitted || (emitted === 'cost.record' && emittedTokens === undefined)) continue;
    const key = JSON.stringify([orgId, traceId, parentId, emittedTokens]);
    const waiting = unpaired.get(key);
    const half = waiting?.type === emitted ? undefined : waiting?.calls.pop();
    if (half) {
      half[emitted === 'model.invoke' ? 'named' : 'billed'] = spanId;
      half.repeats.push(half.billed);
      continue;
    }
    const call = { named: spanId, billed: spanId, repeats: [] };
    calls.push(call);
    if (waiting?.type === emitted) waiting.calls.push(call);
    else unpaired.set(key, { type: emitted, calls: [call] });
  }
  return calls;
}
