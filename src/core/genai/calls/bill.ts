// The attributes that make up a call's bill.
import { GenAi, SERVER_ADDRESS, Spanledger } from '../../events/attributes.js';
import type { SpanAttributes } from '../../events/span-record.js';
import { COST_KEYS } from '../../pricing/cost.js';
import { BILLING_KEYS } from '../billing.js';
import { byKey } from '../libraries/recognise.js';

const BILLING: ReadonlySet<string> = new Set(BILLING_KEYS);
const BILL: ReadonlySet<string> = new Set([...BILLING_KEYS, ...COST_KEYS]);
const LIBRARY_USAGE = /^(gen_ai|ai|llm|anthropic)\.(usage|aggregated_usage|token_count)\./;

/** Who served the call. The span that saw the fullest usage knows best. */
const SELLER = [GenAi.provider, GenAi.responseModel, SERVER_ADDRESS, Spanledger.seller, Spanledger.requestTier];
/** What a span that has its own account of the call may yet lack. */
const REPLY = [GenAi.requestModel, GenAi.responseId, GenAi.finishReasons, GenAi.timeToFirstChunk];

const isBillKey = byKey((key) => BILL.has(key) || LIBRARY_USAGE.test(key));

export function dropBill(attributes: SpanAttributes): void {
  for (const key in attributes) if (isBillKey(key)) delete attributes[key];
}

export function moveBill(from: SpanAttributes, to: SpanAttributes): void {
  dropBill(to);
  for (const key of [...BILL, ...SELLER]) if (from[key] !== undefined) to[key] = from[key];
  for (const key of REPLY) if (from[key] !== undefined) to[key] ??= from[key];
}

/** How many billable facts the span has. A count of zero and the standard tier tell nothing that silence does not. */
export function billDetails(attributes: SpanAttributes): number {
  let details = 0;
  for (const key in attributes) {
    const value = BILLING.has(key) && attributes[key];
    if (value && value !== 'default' && value !== 'standard') details++;
  }
  return details;
}

/** A refusal's counts are whole, although its price is in doubt. */
export function isIncomplete(attributes: SpanAttributes): boolean {
  return (attributes[Spanledger.usageGap] ?? 'refused') !== 'refused';
}
