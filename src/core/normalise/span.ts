import { Spanledger } from '../events/attributes.js';
import { kindOf } from '../events/span-record.js';
import { hasUsage } from '../genai/billing.js';
import { factsOf, isFinished, type Origin, type SpanFacts } from '../genai/calls/facts.js';
import { adoptSpan } from '../genai/libraries/adopt.js';
import { gatherContent } from '../genai/libraries/content.js';
import { isForeignGenAi } from '../genai/libraries/recognise.js';
import { nameOf } from '../genai/libraries/spellings.js';
import type { OtlpSpan } from '../otlp/read-json.js';
import type { PriceBook } from '../pricing/price-book.js';

export interface NormaliseOptions {
  prices: PriceBook;
  /** The tenant of an agent span that has none, on itself or on its resource. */
  defaultOrgId?: string;
  /** Whether to move messages to the GenAI keys, where events find them. No content policy applies. */
  content?: boolean;
}

/**
 * Gives a span that was read its kind, our spellings, its tenant and its price, in place, with the steps that the
 * processor takes. A span that the processor has finished stays as it is. `countCalls` takes what this returns.
 */
export function normaliseSpan(span: OtlpSpan, options: NormaliseOptions): SpanFacts {
  try {
    return normalise(span, options);
  } catch (error) {
    // Stored spans may hold any type of value under any key.
    span.attributes[Spanledger.invalid] = `attributes: a value has the wrong type (${error})`;
    return factsOf({ ...span, attributes: {} }, 'library');
  }
}

function normalise(span: OtlpSpan, { prices, defaultOrgId, content }: NormaliseOptions): SpanFacts {
  const { attributes } = span;
  if (isFinished(attributes)) return factsOf(span, 'finished');

  const hasOurShape = attributes[Spanledger.kind] !== undefined;
  const origin: Origin = hasOurShape && attributes[Spanledger.standby] === undefined ? 'recorder' : 'library';
  if (!hasOurShape) {
    if (!isForeignGenAi(span)) return factsOf(span, origin);
    const { kind } = adoptSpan(span);
    if (content && kind !== 'step') gatherContent(span, kind);
  }
  attributes[Spanledger.orgId] =
    nameOf(attributes[Spanledger.orgId]) ?? nameOf(span.resource[Spanledger.orgId]) ?? defaultOrgId;
  // A cost that its sender worked out stands.
  if (attributes[Spanledger.costUsd] === undefined && carriesCost(attributes)) prices.record(span);
  return factsOf(span, origin);
}

/** An agent's span has usage only where it stands for calls that have no span. */
export function carriesCost(attributes: OtlpSpan['attributes']): boolean {
  const kind = kindOf(attributes);
  return (kind === 'model' || kind === 'agent' || kind === 'run') && hasUsage(attributes);
}
