import QuickLRU from 'quick-lru';
import { type ModelRates, type Prices, readCustomPrices } from './custom-prices.js';
import { type Listing, listPrice, makersPrice, type Purchase } from './list-price.js';
import { TABLE_VERSION } from './table-version.js';

export interface FoundRates extends Listing {
  basis: 'custom' | 'list';
  table: string;
}

// The table's prices change only on the hour or half hour.
const SLOT_SECONDS = 1800;

/** Finds a call's rates in the user's `prices` or in the table, and remembers them. */
export class RateFinder {
  readonly #custom: ReadonlyMap<unknown, string | ModelRates>;
  readonly #found = new QuickLRU<string, FoundRates>({ maxSize: 2000 });

  constructor(prices: Prices) {
    this.#custom = readCustomPrices(prices);
  }

  customFor({ requestModel, responseModel }: Purchase): string | ModelRates | undefined {
    return this.#custom.get(responseModel) ?? this.#custom.get(requestModel);
  }

  find(purchase: Purchase, unixSeconds: number): FoundRates {
    const { requestModel, responseModel, provider, host, seller, tier, region } = purchase;
    const slot = Math.floor(unixSeconds / SLOT_SECONDS);
    const key = [slot, requestModel, responseModel, provider, host, seller, tier, region].join('\n');
    let found = this.#found.get(key);
    if (!found) {
      found = this.#lookUp(purchase, new Date(slot * SLOT_SECONDS * 1000));
      this.#found.set(key, found);
    }
    return found;
  }

  #lookUp(purchase: Purchase, time: Date): FoundRates {
    const custom = this.customFor(purchase);
    if (custom === undefined) return { ...listPrice(purchase, time), basis: 'list', table: TABLE_VERSION };
    if (typeof custom === 'string')
      return { ...priceOfAlias(custom, purchase, time), basis: 'custom', table: TABLE_VERSION };
    return { ...ratesOnTier(custom, purchase.tier), basis: 'custom', table: 'custom' };
  }
}

/** The user vouches for a list price: this seller's if it has one for the model, else the maker's. */
function priceOfAlias(model: string, purchase: Purchase, time: Date): Listing {
  const sellers = listPrice({ ...purchase, requestModel: model, responseModel: model }, time);
  const isListed = sellers.doubt !== 'unknown_seller' && sellers.doubt !== 'unknown_model';
  const listing = isListed ? sellers : makersPrice(model, purchase.tier, time);
  return listing.doubt === 'price_varies' ? { rates: listing.rates } : listing;
}

function ratesOnTier({ serviceTiers, ...standard }: ModelRates, tier: string | undefined): Listing {
  if (!serviceTiers) return { rates: standard };
  const name = tier ?? 'default';
  if (Object.hasOwn(serviceTiers, name)) return { rates: serviceTiers[name] };
  return { rates: standard, doubt: tier === undefined ? undefined : 'unknown_tier' };
}
