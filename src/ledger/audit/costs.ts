import { Spanledger } from '../../core/events/attributes.js';
import type { SpanRecord } from '../../core/events/span-record.js';
import { carriesCost } from '../../core/normalise/span.js';
import { recomputeCost } from '../../core/pricing/cost.js';
import { TABLE_VERSION } from '../../core/pricing/table-version.js';
import { LIST_PRICES } from '../store/outline.js';
import { mismatched, unverifiable, VERIFIED, type Verdict } from './findings.js';

const NO_RATES = unverifiable('the call records no rates');

/** Prices a call again from what it records. Undefined for a span that records no cost. */
export function checkCost(span: SpanRecord): Verdict | undefined {
  const { attributes } = span;
  const recorded = attributes[Spanledger.costUsd];
  const found = recomputeCost(attributes);
  if (found !== undefined) {
    if (found === recorded) return VERIFIED;
    const given = Number.isNaN(found) ? 'no cost' : `$${found}`;
    return mismatched(
      `its usage and rates give ${given}, but its cost is ${recorded === undefined ? 'gone' : `$${recorded}`}`,
    );
  }
  // Whatever numbers a call also records its rates, or why it has none.
  const isNumbered = attributes[Spanledger.callWriter] !== undefined;
  if (recorded !== undefined) {
    const hadRates = isNumbered || attributes[Spanledger.costBasis] !== undefined;
    return hadRates ? mismatched('its rates are gone') : againstTable(span, Number(recorded));
  }
  const lostCost = isNumbered && attributes[Spanledger.unpricedReason] === undefined && carriesCost(attributes);
  return lostCost && attributes[Spanledger.payload] === undefined ? mismatched('its cost is gone') : undefined;
}

/** The first release recorded only the table's version. It knew of fewer surcharges, none of which doubles a price. */
function againstTable(span: SpanRecord, recorded: number): Verdict {
  const listed = span.attributes[Spanledger.priceTable] === TABLE_VERSION ? LIST_PRICES.price(span).usd : undefined;
  if (listed === recorded) return VERIFIED;
  if (listed === undefined || (recorded > listed / 2 && recorded < listed * 2)) return NO_RATES;
  return mismatched(`the price table that it names gives $${listed}, but its cost is $${recorded}`);
}
