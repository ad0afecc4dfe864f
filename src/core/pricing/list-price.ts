import type { ModelPrice, PriceCalculation } from '@pydantic/genai-prices';
import { providerOfModel } from '../genai/provider.js';
import { COUNTS } from '../genai/usage.js';
import { loadTable } from './load-table.cjs';
import { isSameModel, withoutRevision } from './model-match.js';
import { type Rates, UNITS } from './rates.js';
import { providerOfHost, sellerOfProvider } from './sellers.js';
import { ratesImplied, type Shortfall, shortfallOf } from './table-gaps.js';
import { priceContextOf } from './tiers.js';

/** All that decides which rates a call has. */
export interface Purchase {
  requestModel?: string;
  responseModel?: string;
  provider?: string;
  host?: string;
  /** The provider as the application names it, which outranks the host. */
  seller?: string;
  /** As `tierOf` spells it. */
  tier?: string;
  region?: string;
}

export interface Listing extends Shortfall {
  rates?: Rates;
}

/** Sellers whose hosts name them only together with a path, so that the provider's name has to. */
const SELLS_BY_PATH = /^(router\.huggingface\.co|api\.cloudflare\.com)$|databricks\.(com|net)$/;

/** Looks a call up in genai-prices. A lookup scans the table, so keep the result. */
export function listPrice(purchase: Purchase, time: Date): Listing {
  const { requestModel, responseModel } = purchase;
  const model = responseModel ?? requestModel;
  if (model === undefined) return { doubt: 'unknown_model' };
  const seller = sellerOf(purchase, model);
  if (seller === undefined) return { rates: makersPrice(model, purchase.tier, time).rates, doubt: 'unknown_seller' };

  // On Bedrock only the request says whether a call was regional. Elsewhere it may name an alias for a newer snapshot.
  const isAlias = requestModel !== undefined && withoutRevision(model) === withoutRevision(requestModel);
  const ids = seller === 'aws' ? [requestModel, responseModel] : [model, isAlias ? requestModel : undefined];
  const listings = ids.filter((id) => id !== undefined).map((id) => sellersPrice(seller, id, purchase, time));
  return listings.find(({ doubt }) => doubt !== 'unknown_model') ?? (listings[0] as Listing);
}

/** The list price of whoever makes the model, for ids as gateways write them too. */
export function makersPrice(model: string, tier: string | undefined, time: Date): Listing {
  for (const id of [model, withoutPath(model)]) {
    const provider = providerOfModel(id);
    const seller = provider ? sellerOfProvider(provider) : loadTable().findProvider({ modelId: id.toLowerCase() })?.id;
    const listing = seller ? sellersPrice(seller, id, { responseModel: id, tier }, time) : {};
    if (listing.rates) return listing;
  }
  return { doubt: 'unknown_model' };
}

const withoutPath = (id: string): string => id.slice(id.lastIndexOf('/') + 1);

function sellerOf(purchase: Purchase, model: string): string | undefined {
  const { seller, host, provider } = purchase;
  if (seller !== undefined) return sellerOfProvider(seller);
  if (host !== undefined && !isOwnProxy(purchase)) {
    const known = providerOfHost(host);
    if (known) return sellerOfProvider(known);
    const named = SELLS_BY_PATH.test(host) && provider ? sellerOfProvider(provider) : undefined;
    return named && host.includes(named.split('_')[0] as string) ? named : undefined;
  }
  const named = provider === undefined ? undefined : sellerOfProvider(provider);
  // OpenAI's client reaches anyone's models, and the AI SDK's default provider charges the makers' list prices.
  if (provider !== undefined && provider !== 'gateway' && named !== 'openai') return named;
  const maker = providerOfModel(provider === 'gateway' ? withoutPath(model) : model);
  if (maker) return sellerOfProvider(maker);
  return named && !/oss/.test(model) && find(named, model) ? named : undefined;
}

/**
 * A local server repeats the name that it is asked for, or gives its own. One that resolves a closed model's name to a dated
 * snapshot has passed the call on to the maker, and adds no margin.
 */
function isOwnProxy({ host = '', requestModel, responseModel = '' }: Purchase): boolean {
  const snapshotOf = /^(.+)-(\d{4}-\d\d-\d\d|\d{8})$/.exec(responseModel)?.[1];
  const isLoopback = /^(localhost|127\.[\d.]+|\[?::1\]?)$/.test(host);
  return isLoopback && snapshotOf !== undefined && snapshotOf === requestModel;
}

function sellersPrice(seller: string, given: string, purchase: Purchase, timestamp: Date): Listing {
  const id = purchase.provider === 'gateway' || seller === 'google' ? withoutPath(given) : given;
  const standard = find(seller, id, timestamp);
  // An entry without prices is a model that is free, or one whose price is not published.
  if (!standard || Object.keys(standard.model_price).length === 0) return { doubt: 'unknown_model' };
  const { model_price } = (purchase.tier && find(seller, id, timestamp, purchase.tier)) || standard;
  const rates = ratesImplied(seller, id, ratesOf(model_price));
  if (!isSameModel(id, standard.model)) return { rates, doubt: 'unknown_model' };
  // For a tier that it lacks, the table answers with the standard price.
  const lacksTier = purchase.tier && JSON.stringify(model_price) === JSON.stringify(standard.model_price);
  return lacksTier ? { rates, doubt: 'unknown_tier' } : { rates, ...shortfallOf({ ...purchase, seller, id }, rates) };
}

function find(providerId: string, model: string, timestamp?: Date, tier?: string): PriceCalculation | null {
  return loadTable().calcPrice({}, model, { providerId, timestamp, priceContext: priceContextOf(tier) });
}

function ratesOf(prices: ModelPrice): Rates {
  const rates: Rates = { per1kRequests: prices.requests_kcount };
  for (const count of COUNTS) {
    const [name, , key] = UNITS[count];
    if (key && prices[key] !== undefined) rates[name] = prices[key];
  }
  return rates;
}
