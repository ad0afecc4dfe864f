const STANDARD = /^(default|standard|standard_only|on_demand|auto|.*unspecified)$/;

/** One spelling for each service tier, and undefined for the standard one. */
export function tierOf(serviceTier: string | undefined): string | undefined {
  const tier = serviceTier?.toLowerCase();
  // Vertex AI says ON_DEMAND_FLEX.
  return !tier || STANDARD.test(tier) ? undefined : tier.replace(/^on_demand_/, '');
}

/** A tier as genai-prices is asked for it. */
export function priceContextOf(tier: string | undefined): Record<string, string> | undefined {
  if (tier === undefined) return undefined;
  return tier === 'batch' ? { processing: tier } : { service_tier: tier };
}
