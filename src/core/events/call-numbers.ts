import { Spanledger } from './attributes.js';
import { kindOf, type SpanAttributes } from './span-record.js';

const CALL_EVENTS: ReadonlySet<unknown> = new Set(['model.invoke', 'cost.record']);

/** Whether a span, after single counting, is a model call or carries a cost. Such spans are numbered. */
export function isCall(attributes: SpanAttributes): boolean {
  if (kindOf(attributes) === 'model' || attributes[Spanledger.costUsd] !== undefined) return true;
  const types = attributes[Spanledger.eventTypes];
  return Array.isArray(types) && types.some((type) => CALL_EVENTS.has(type));
}

/** Whether a span only says which numbers a writer has given to a tenant's calls. It belongs to no run. */
export function isCallRange(attributes: SpanAttributes): boolean {
  return attributes[Spanledger.kind] === 'call_range';
}

/** What a bill rests on: written first and dropped last. */
export function isCallOrRange(attributes: SpanAttributes): boolean {
  return isCall(attributes) || isCallRange(attributes);
}
