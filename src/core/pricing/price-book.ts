import { GenAi, SERVER_ADDRESS, Spanledger } from '../events/attributes.js';
import type { SpanAttributes, SpanRecord } from '../events/span-record.js';
import { type Billing, readBilling } from '../genai/billing.js';
import { nameOf } from '../genai/formats/fields.js';
import { contradictsItself, type Usage } from '../genai/usage.js';
import { type Cost, dollarsForTurns, turnsOf, type UnpricedReason, writeCost } from './cost.js';
import type { Prices } from './custom-prices.js';
import { doubtAbout } from './doubts.js';
import type { Purchase } from './list-price.js';
import { loadTable } from './load-table.cjs';
import { RateFinder } from './rate-finder.js';
import { type AppliedRates, applyRates, roundMoney } from './rates.js';
import { tierOf } from './tiers.js';

/** A call that is about to be sent. */
export interface PlannedCall extends Pick<Purchase, 'provider' | 'host' | 'seller'> {
  model: string;
  serviceTier?: string;
  inputTokens: number;
  maxOutputTokens: number;
}

/** Prices calls: by the user's `prices`, else by the charge that the seller states, else by the list. */
export class PriceBook {
  readonly #rates: RateFinder;

  /** Throws if `prices` is malformed or names a model that the table lacks. */
  constructor(prices: Prices = {}) {
    this.#rates = new RateFinder(prices);
  }

  /** Loads the table now, so that the first model call need not. */
  warm(): void {
    loadTable();
  }

  /** Prices a span in place, replacing any cost that it had. */
  record(span: SpanRecord): void {
    writeCost(span.attributes, this.price(span));
  }

  /** The cost of a span at the time it ran, from its attributes alone. */
  price({ attributes, startTime }: SpanRecord): Cost {
    const billing = readBilling(attributes);
    if (attributes[GenAi.operation] === 'embeddings') billing.usage.outputTokens ??= 0;
    const askedTier = billing.serviceTier ? undefined : tierOf(nameOf(attributes[Spanledger.requestTier]));
    const purchase = purchaseOf(attributes, tierOf(billing.serviceTier) ?? askedTier, billing.region);

    const isCustom = this.#rates.customFor(purchase) !== undefined;
    if (billing.chargeUsd !== undefined && !isCustom) return { usd: roundMoney(billing.chargeUsd), basis: 'reported' };
    // A seller may serve another tier than it was asked for.
    return this.#cost(purchase, billing, startTime[0], askedTier && !isCustom ? 'unknown_tier' : undefined);
  }

  /** Dollars for a call that caches nothing and uses its whole output cap. Undefined if its model has no known rates. */
  estimate(call: PlannedCall): number | undefined {
    const { model, provider, host, seller, serviceTier } = call;
    const purchase = { requestModel: model, provider, host, seller, tier: tierOf(serviceTier) };
    const usage = { inputTokens: Math.ceil(call.inputTokens), outputTokens: Math.ceil(call.maxOutputTokens) };
    const { usd, estimateUsd } = this.#cost(purchase, { usage }, Date.now() / 1000);
    return usd ?? estimateUsd;
  }

  #cost(purchase: Purchase, billing: Billing & { usage: Usage }, seconds: number, doubt?: UnpricedReason): Cost {
    const turns = turnsOf(billing);
    if (contradictsItself(billing.usage) || billing.sideCalls?.some(({ usage }) => contradictsItself(usage))) {
      return { unpricedReason: 'contradictory_usage' };
    }
    const own = this.#rates.find(purchase, seconds);
    if (!own.rates) return { unpricedReason: own.doubt };

    const rates: AppliedRates[] = [];
    let unpricedReason = doubt;
    for (const { model, usage } of turns) {
      const isOwn = !model || model === purchase.responseModel;
      const found = isOwn ? own : this.#rates.find({ ...purchase, requestModel: model, responseModel: model }, seconds);
      unpricedReason ??= doubtAbout(usage, found, billing.usageGap);
      // Most calls have a short prompt, however long their sum is.
      rates.push(applyRates(found.rates ?? {}, usage, billing.usageGap === 'summed' ? 0 : undefined));
    }

    const usd = dollarsForTurns(turns, rates);
    if (usd === undefined) return { unpricedReason: unpricedReason ?? 'contradictory_usage' };
    if (unpricedReason) return { unpricedReason, estimateUsd: usd || undefined };
    return { usd, basis: own.basis, table: own.table, rates };
  }
}

function purchaseOf(attributes: SpanAttributes, tier: string | undefined, region: string | undefined): Purchase {
  return {
    requestModel: nameOf(attributes[GenAi.requestModel]),
    responseModel: nameOf(attributes[GenAi.responseModel]),
    provider: nameOf(attributes[GenAi.provider]),
    host: nameOf(attributes[SERVER_ADDRESS]),
    seller: nameOf(attributes[Spanledger.seller]),
    tier,
    region,
  };
}
