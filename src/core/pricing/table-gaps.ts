import type { Usage } from '../genai/usage.js';
import type { UnpricedReason } from './cost.js';
import type { Rates } from './rates.js';

// What genai-prices 0.1.13 leaves out, mostly by its own `price_comments`. Check these when the table is updated.

interface Sale {
  /** The table's id. */
  seller: string;
  /** The id that was found in the table. */
  id: string;
  responseModel?: string;
  host?: string;
  region?: string;
}

const BEDROCK_REGION = /\.([a-z]{2}(-[a-z]+)+-\d)\./;

/** Where the seller's price is not always the one that the table has. */
const PRICE_VARIES: Record<string, (sale: Sale) => boolean> = {
  // Inference that is pinned to a region costs more.
  anthropic: ({ region }) => region !== undefined,
  openai: ({ host }) => /^\w+\.api\.openai\.com$/.test(host ?? ''),
  google({ host = '', id }) {
    const isRegional = /-aiplatform\.|\.rep\./.test(host);
    // Vertex AI also asks more for Gemini 2.0 than the Gemini API does.
    return (isRegional && !id.startsWith('gemini-2.5')) || (host.includes('aiplatform') && /^gemini-(1|2\.0)/.test(id));
  },
  aws({ host = '', id }) {
    const region = BEDROCK_REGION.exec(host)?.[1] ?? 'us-east-1';
    // A bare Claude id comes from the reply, which does not say whether the profile was regional or global.
    if (region.startsWith('us-gov') || /^(us-gov\.|claude-)/.test(id)) return true;
    return !/^us-(east-[12]|west-2)$/.test(region) && !/anthropic\.|openai\.gpt-\d/.test(id);
  },
  // Open models cost what the seller behind OpenRouter asks, and `:online` adds a search.
  openrouter: ({ id }) =>
    !/^(anthropic\/|openai\/(?!gpt-oss)|google\/gemini|x-ai\/)/.test(id) || id.endsWith(':online'),
  perplexity: () => true,
  databricks: () => true,
  zhipuai: () => true,
};

export interface Shortfall {
  /** With a doubt, the rates are good only for an estimate. */
  doubt?: UnpricedReason;
  /** Tells the calls that need a rate which the seller has and the table does not. */
  lacksRateFor?: (usage: Usage) => boolean;
}

export function shortfallOf(sale: Sale, rates: Rates): Shortfall {
  const { seller, id, responseModel } = sale;
  // What Azure is asked for is a deployment, which may have any name.
  if (seller === 'azure' && responseModel === undefined) return { doubt: 'unknown_model' };
  // These search on every call, for a fee that their usage does not show.
  if (/-search-(preview|api)/.test(id)) return { doubt: 'missing_rate' };
  if (PRICE_VARIES[seller]?.(sale)) return { doubt: 'price_varies' };
  if (seller === 'aws' && /claude-sonnet-4-(5|2025)/.test(id)) {
    // Their long-prompt rates are listed for other sellers only.
    return { lacksRateFor: ({ inputTokens = 0 }) => inputTokens > 200_000 };
  }
  if (seller === 'mistral' && rates.cachedInput === undefined) {
    // Every model has a cached rate: https://docs.mistral.ai/studio-api/conversations/advanced/prompt-caching
    return { lacksRateFor: ({ cachedTokens = 0 }) => cachedTokens > 0 };
  }
  return {};
}

/** Adds the rates that the table leaves out because they equal the general ones. */
export function ratesImplied(seller: string, id: string, rates: Rates): Rates {
  const implied: Rates = {};
  if (seller === 'google' && rates.inputAudio === undefined) {
    implied.inputAudio = rates.input;
    implied.cachedAudio = rates.cachedInput;
  }
  if (id.includes('tts')) implied.outputAudio = rates.output;
  if (/^(chat)?gpt-image/.test(id)) implied.outputImage = rates.output;
  return { ...implied, ...rates };
}
