import { COUNT_NAMES, readUsage } from '../genai/billing.js';
import { countsIn } from '../genai/usage.js';
import { parseOrKeep } from '../json/json.js';
import { GenAi, SERVER_ADDRESS, Spanledger } from './attributes.js';
import type { SpanAttributes } from './span-record.js';

type Metadata = Record<string, unknown>;

function callMetadata(attributes: SpanAttributes): Metadata {
  return {
    response_id: attributes[GenAi.responseId]?.toString(),
    server_address: attributes[SERVER_ADDRESS]?.toString(),
    service_tier: attributes[Spanledger.serviceTier]?.toString(),
    purpose: attributes[Spanledger.purpose],
  };
}

/** What the metadata of `model.invoke` tells of the reply. */
export function replyMetadata(attributes: SpanAttributes): Metadata {
  const metadata = callMetadata(attributes);
  const reasons = attributes[GenAi.finishReasons];
  const seconds = attributes[GenAi.timeToFirstChunk];
  metadata.finish_reasons = typeof reasons === 'string' ? [reasons] : reasons;
  if (typeof seconds === 'number') metadata.time_to_first_chunk_ms = Math.round(seconds * 1e6) / 1e3;
  return metadata;
}

/** What the metadata of `cost.record` tells of the counts, beyond input and output, and of how they were priced. */
export function costMetadata(attributes: SpanAttributes): Metadata {
  const metadata = callMetadata(attributes);
  metadata.cost_basis = attributes[Spanledger.costBasis];
  metadata.price_table_version = attributes[Spanledger.priceTable];
  metadata.unpriced_reason = attributes[Spanledger.unpricedReason];
  metadata.estimate_usd = attributes[Spanledger.estimateUsd];
  metadata.total_of = attributes[Spanledger.totalOf];

  const sideCalls = attributes[Spanledger.sideCalls];
  if (typeof sideCalls === 'string') metadata.side_calls = parseOrKeep(sideCalls);
  const usage = readUsage(attributes);
  for (const count of countsIn(usage)) {
    if (count !== 'inputTokens' && count !== 'outputTokens') metadata[COUNT_NAMES[count]] = usage[count];
  }
  return metadata;
}
