import QuickLRU from 'quick-lru';
import { GenAi, SERVER_ADDRESS, Spanledger } from '../events/attributes.js';
import type { SpanAttributes, SpanRecord } from '../events/span-record.js';
import { type Billing, readBilling } from '../genai/billing.js';
import { nameOf } from '../genai/formats/fields.js';
import { contradictsItself, type Usage } from '../genai/usage.js';
import { type Cost, dollarsForTurns, turnsOf, type UnpricedReason, writeCost } from './cost.js';
import { type ModelRates, type Prices, readCustomPrices } from './custom-prices.js';
import { doubtAbout } from './doubts.js';
import { type Listing, listPrice, makersPrice, type Purchase } from './list-price.js';
import { loadTable } from './load-table.cjs';
import { applyRates, roundMoney } from './rates.js';
import { TABLE_VERSION } from './table-version.js';
import { tierOf } from './tiers.js';

/** A call that is about to be sent. */
export interface PlannedCall extends Pick<Purchase, 'provider' | 'host' | 'seller'> {
  model: string;
  serviceTier?: string;
  inputTokens: number;
  maxOutputTokens: number;
}

interface Entry extends Listing {
  basis: 'custom' | 'list';
  table: string;
}

// The table's prices change only on the hour or half hour.
const SLOT_SECONDS = 1800;

/** Prices calls: by the user's `prices`, else by the charge that the seller states, else by the list. */
export class PriceBook {
  readonly #custom: ReadonlyMap<unknown, string | ModelRates>;
  readonly #entries = new QuickLRU<string, Entry>({ maxSize: 2000 });

  /** Throws if `prices` is malformed or names a model that the table lacks. */
  constructor(prices: Prices = {}) {
    this.#custom = readCustomPrices(prices);
  }

  /** Loads the table now, so that the first model call need not. */
  warm(): void {
    loadTable();
  }

  /** Prices a model span in place, replacing any cost that it had. */
  record(span: SpanRecord): void {
    writeCost(span.attributes, this.price(span));
  }

  /** The cost of a model span at the time it ran, from its attributes alone. */
  price({ attributes, startTime }: SpanRecord): Cost {
    const billing = readBilling(attributes);
    if (attributes[GenAi.operation] === 'embeddings') billing.usage.outputTokens ??= 0;
    // A seller may serve another tier than was asked for.
    const askedTier = billing.serviceTier ? undefined : tierOf(nameOf(attributes[Spanledger.requestTier]));
    const purchase = purchaseOf(attributes, tierOf(billing.serviceTier) ?? askedTier, billing.region);
    const isCustom = this.#customFor(purchase) !== undefined;
    if (billing.chargeUsd !== undefined && !isCustom) return { usd: roundMoney(billing.chargeUsd), basis: 'reported' };
    return this.#cost(purchase, billing, startTime[0], askedTier && !isCustom ? 'unknown_tier' : undefined);
  }

  /** Dollars for a call that caches nothing and uses its whole output cap. Undefined if no rate is known for its model. */
  estimate({
    model,
    serviceTier,
    inputTokens,
    maxOutputTokens,
    provider,
    host,
    seller,
  }: PlannedCall): number | undefined {
    const purchase = { requestModel: model, provider, host, seller, tier: tierOf(serviceTier) };
    const usage = { inputTokens: Math.ceil(inputTokens), outputTokens: Math.ceil(maxOutputTokens) };
    const { usd, estimateUsd } = this.#cost(purchase, { usage }, Date.now() / 1000);
    return usd ?? estimateUsd;
  }

  #cost(purchase: Purchase, billing: Billing & { usage: Usage }, seconds: number, doubt?: UnpricedReason): Cost {
    if (contradictsItself(billing.usage)) return { unpricedReason: 'contradictory_usage' };
    const turns = turnsOf(billing);
    const rates = [];
    let unpricedReason = doubt;
    let own: Entry | undefined;
    for (const { model, usage } of turns) {
      const entry = this.#entry(model ? { ...purchase, requestModel: model, responseModel: model } : purchase, seconds);
      own ??= entry;
      if (!entry.rates && entry === own) return { unpricedReason: entry.doubt };
      const isTooLong = (usage.inputTokens ?? 0) > (entry.maxPromptTokens ?? Infinity);
      unpricedReason ??=
        entry.doubt ?? (isTooLong ? 'missing_rate' : doubtAbout(usage, entry.rates ?? {}, billing.usageGap));
      // Most calls have a short prompt, however long their sum is.
      rates.push(applyRates(entry.rates ?? {}, usage, billing.usageGap === 'summed' ? 0 : undefined));
    }
    const usd = dollarsForTurns(turns, rates);
    if (usd === undefined) return { unpricedReason: 'contradictory_usage' };
    if (unpricedReason) return { unpricedReason, estimateUsd: usd || undefined };
    return { usd, basis: own?.basis, table: own?.table, rates };
  }

  #customFor({ requestModel, responseModel }: Purchase): string | ModelRates | undefined {
    return this.#custom.get(responseModel) ?? this.#custom.get(requestModel);
  }

  #entry(purchase: Purchase, seconds: number): Entry {
    const { requestModel, responseModel, provider, host, seller, tier, region } = purchase;
    const slot = Math.floor(seconds / SLOT_SECONDS);
    const key = [slot, requestModel, responseModel, provider, host, seller, tier, region].join('\n');
    let entry = this.#entries.get(key);
    if (!entry) {
      entry = this.#lookUp(purchase, new Date(slot * SLOT_SECONDS * 1000));
      this.#entries.set(key, entry);
    }
    return entry;
  }

  #lookUp(purchase: Purchase, time: Date): Entry {
    const custom = this.#customFor(purchase);
    const { tier } = purchase;
    if (custom === undefined) return { ...listPrice(purchase, time), basis: 'list', table: TABLE_VERSION };
    if (typeof custom === 'string') {
      // The user vouches for the list price: this seller's if it has one for the model, else the maker's.
      const sellers = listPrice({ ...purchase, requestModel: custom, responseModel: custom }, time);
      const { doubt, ...listing } = sellers.doubt ? makersPrice(custom, tier, time) : sellers;
      return { ...listing, doubt: doubt === 'price_varies' ? undefined : doubt, basis: 'custom', table: TABLE_VERSION };
    }
    const { serviceTiers, ...standard } = custom;
    const rates = new Map(Object.entries(serviceTiers ?? {})).get(tier ?? 'default');
    const doubt = serviceTiers && tier && !rates ? 'unknown_tier' : undefined;
    return { rates: rates ?? standard, doubt, basis: 'custom', table: 'custom' };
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
