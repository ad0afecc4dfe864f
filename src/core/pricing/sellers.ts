import QuickLRU from 'quick-lru';
import { loadTable } from './load-table.cjs';

/** Hosts that the table lacks or takes too widely, with the GenAI conventions' name of their provider. */
const HOSTS: readonly [RegExp, string | undefined][] = [
  [/^(\w+\.)?api\.openai\.com$/, 'openai'],
  [/\.openai\.azure\.com$/, 'azure.ai.openai'],
  [/\.(cognitiveservices|services\.ai)\.azure\.com$/, 'azure.ai.inference'],
  [/^generativelanguage\.googleapis\.com$/, 'gcp.gemini'],
  [/^([\w-]+-)?aiplatform\.(\w+\.rep\.)?googleapis\.com$/, 'gcp.vertex_ai'],
  [/(^|\.)bedrock-(agent-)?(runtime|mantle|agentcore)(-fips)?\.[\w.-]+\.(amazonaws\.com|api\.aws)$/, 'aws.bedrock'],
  [/^api\.moonshot\.ai$/, 'moonshotai'],
  [/^api\.together\.ai$/, 'together'],
  // Azure's API gateway may stand before any seller.
  [/\.azure-api\.net$|\.googleapis\.com$/, undefined],
];

/** The conventions' names, where the table has others. */
const PROVIDER_BY_SELLER: Record<string, string> = { mistral: 'mistral_ai', 'x-ai': 'x_ai' };

const SELLER_BY_PROVIDER: readonly [RegExp, string | undefined][] = [
  // A model on one's own machine or behind a proxy does not cost what its maker charges.
  [/ollama|vllm|llama[._-]?cpp|lm[._-]?studio|local|compatible|proxy|litellm/, undefined],
  [/azure|^az\./, 'azure'],
  [/bedrock/, 'aws'],
  [/^gcp\.|vertex/, 'google'],
  [/^x_ai$/, 'x-ai'],
];

const providers = new QuickLRU<string, string | undefined>({ maxSize: 500 });

/** A host as `server.address` has it, from a host or a base URL. */
export function hostOf(address: unknown): string | undefined {
  if (address instanceof URL) return address.hostname;
  if (typeof address !== 'string' || address === '') return undefined;
  const url = address.includes('://') ? address : `https://${address}`;
  return URL.canParse(url) ? new URL(url).hostname : address;
}

/** The host of a client's base URL, and its seller where that is known. */
export function sellerAt(baseUrl: unknown): { host?: string; provider?: string } {
  if (typeof baseUrl !== 'string' || !URL.canParse(baseUrl)) return {};
  const { hostname, pathname } = new URL(baseUrl);
  return { host: hostname, provider: providerOfHost(hostname, pathname) };
}

/** Who sells what a host serves, or undefined for an unknown host. Only a few sellers need the URL's `path`. */
export function providerOfHost(host: string, path = '/'): string | undefined {
  // The part that tells sellers apart. The rest may hold a model or an id.
  const key = path === '/' ? host : host + path.split('/', 6).join('/');
  if (!providers.has(key)) providers.set(key, lookUpHost(host.toLowerCase(), path));
  return providers.get(key);
}

function lookUpHost(host: string, path: string): string | undefined {
  const listed = HOSTS.find(([pattern]) => pattern.test(host));
  if (listed) return listed[1];
  const origin = `https://${host}`;
  const seller = loadTable().findProvider({ providerApiUrl: origin + path });
  // The table's patterns are open at the end, and would take api.x.ai.example.com.
  const matched = seller && new RegExp(seller.api_pattern).exec(origin + path)?.[0];
  return matched && matched.length >= origin.length ? (PROVIDER_BY_SELLER[seller.id] ?? seller.id) : undefined;
}

/** The table's id for a provider's name. */
export function sellerOfProvider(provider: string): string | undefined {
  const name = provider.toLowerCase();
  const listed = SELLER_BY_PROVIDER.find(([pattern]) => pattern.test(name));
  return listed ? listed[1] : loadTable().findProvider({ providerId: name })?.id;
}
