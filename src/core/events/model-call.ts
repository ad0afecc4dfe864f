import { COUNT_NAMES, readUsage } from '../genai/billing.js';
import { countsIn } from '../genai/usage.js';
import { parseOrKeep } from '../json/json.js';
import { GenAi, SERVER_ADDRESS, Spanledger } from './attributes.js';
import type { SpanAttributes } from './span-record.js';

function callMetadata(attributes: SpanAttributes): Record<string, unknown> {
  return {
    response_id: attributes[GenAi.responseId]?.toString(),
    server_address: attributes[SERVER_ADDRESS]?.toString(),
    service_tier: attributes[Spanledger.serviceTier]?.toString(),
  };
}

/** What the metadata of `model.invoke` tells of the reply. */
export function replyMetadata(attributes: SpanAttributes): Record<string, unknown> {
  const reasons = attributes[GenAi.finishReasons];
  const seconds = attributes[GenAi.timeToFirstChunk];
  return {
    ...callMetadata(attributes),
    finish_reasons: reasons === undefined ? undefined : [reasons].flat(),
    time_to_first_chunk_ms: typeof seconds === 'number' ? Math.round(seconds * 1e6) / 1e3 : undefined,
  };
}

/** What the metadata of `cost.record` tells of the counts, beyond input and output, and of how they were priced. */
export function costMetadata(attributes: SpanAttributes): Record<string, unknown> {
  const sideCalls = attributes[Spanledger.sideCalls];
  const metadata: Record<string, unknown> = {
    ...callMetadata(attributes),
    side_calls: typeof sideCalls === 'string' ? parseOrKeep(sideCalls) : undefined,
    cost_basis: attributes[Spanledger.costBasis],
    price_table_version: attributes[Spanledger.priceTable],
    unpriced_reason: attributes[Spanledger.unpricedReason],
    estimate_usd: attributes[Spanledger.estimateUsd],
  };
  const usage = readUsage(attributes);
  for (const count of countsIn(usage)) {
    if (count !== 'inputTokens' && count !== 'outputTokens') metadata[COUNT_NAMES[count]] = usage[count];
  }
  return metadata;
}
