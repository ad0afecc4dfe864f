// Writes what the rule decided onto the spans, so that plain sums over them are right.
import { Spanledger } from '../../events/attributes.js';
import { carriedTypes } from '../../events/readers.js';
import { kindOf, type SpanAttributes } from '../../events/span-record.js';
import { dropBill, moveBill } from './bill.js';

/** Leaves one call on its spans' attributes: `named` gets the bill, and the others become repeats of it. */
export function markCall(
  spanId: string,
  named: SpanAttributes,
  billed: SpanAttributes,
  repeats: SpanAttributes[],
): void {
  if (billed !== named) moveBill(billed, named);
  for (const repeat of repeats) markRepeat(repeat, spanId);
  if (named[Spanledger.duplicateOf] !== undefined) markLateUsage(named, String(named[Spanledger.duplicateOf]));
  else if (isAgent(named)) named[Spanledger.eventTypes] = [...agentTypes(named), ...carriedTypes('model', named)];
}

/** The call has been told of, but not its spend. */
export function markLateUsage(attributes: SpanAttributes, firstSpanId: string): void {
  attributes[Spanledger.eventTypes] = [...agentTypes(attributes), 'cost.record'];
  attributes[Spanledger.duplicateOf] = firstSpanId;
}

/** Takes away usage and price. A model or tool span becomes a step, which has no event. */
export function markRepeat(attributes: SpanAttributes, countedSpanId?: string): void {
  dropBill(attributes);
  if (Spanledger.eventTypes in attributes) delete attributes[Spanledger.eventTypes];
  if (isAgent(attributes)) return;
  attributes[Spanledger.kind] = 'step';
  if (countedSpanId) attributes[Spanledger.duplicateOf] = countedSpanId;
}

function isAgent(attributes: SpanAttributes): boolean {
  const kind = kindOf(attributes);
  return kind === 'run' || kind === 'agent';
}

function agentTypes(attributes: SpanAttributes): string[] {
  return isAgent(attributes) ? carriedTypes('agent', attributes) : [];
}
