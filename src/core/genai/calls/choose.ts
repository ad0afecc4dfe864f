// Which of a call's spans names it, and which is billed.
import { isFramework } from './evidence.js';
import { hasCounts, type SpanFacts } from './facts.js';
import type { CallSpan } from './tree.js';

/** One model call, by the ids of its spans. */
export interface CountedCall {
  /** Gives the agent, the requested model, the times and the messages. */
  named: string;
  /** Gives the usage, the seller and the price. */
  billed: string;
  /** All its spans but `named`. */
  repeats: string[];
}

export function countedCall(call: CallSpan[]): CountedCall {
  const named = namedSpan(call);
  const repeats = call.filter((span) => span !== named).map(({ facts }) => facts.spanId);
  return { named: named.facts.spanId, billed: billedSpan(call).facts.spanId, repeats };
}

/** The span that gives the call its agent and messages: an adapter's before a client's, and else the outermost. */
export function namedSpan(call: readonly CallSpan[]): CallSpan {
  return best(call, (facts) => [
    facts.completes === undefined && facts.totalOf === undefined,
    facts.origin !== 'library',
    isFramework(facts),
    facts.endMillis,
  ]);
}

/** The span with the fullest usage. Among equals, the one nearest to the seller knows best who that is. */
export function billedSpan(call: readonly CallSpan[]): CallSpan {
  return best(call, (facts) => [
    hasCounts(facts),
    !facts.incomplete && !call.some((other) => sharesGap(facts, other.facts)),
    (facts.input ?? 0) + (facts.output ?? 0),
    facts.details ?? 0,
    facts.knowsHost === true,
    facts.origin !== 'library',
    -facts.endMillis,
  ]);
}

/** Another library that counts no more than a span which is known to lack counts, lacks them too. */
function sharesGap(facts: SpanFacts, other: SpanFacts): boolean {
  if (facts.origin !== 'library' || !other.incomplete) return false;
  // The note of the gap is one of the other's details.
  return facts.input === other.input && facts.output === other.output && (facts.details ?? 0) < (other.details ?? 0);
}

/** Compares by each merit in turn. */
function best(call: readonly CallSpan[], meritsOf: (facts: SpanFacts) => (number | boolean)[]): CallSpan {
  return call.reduce((leader, span) => {
    const [lead, merits] = [meritsOf(leader.facts), meritsOf(span.facts)];
    const difference = merits.map((merit, index) => Number(merit) - Number(lead[index])).find(Boolean) ?? 0;
    return difference > 0 ? span : leader;
  });
}
