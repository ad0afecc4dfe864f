import * as z from 'zod/mini';
import { COUNT_NAMES } from '../genai/billing.js';
import { COUNTS } from '../genai/usage.js';
import { COST_BASES, UNPRICED_REASONS } from '../pricing/cost.js';
import { payloadSchemas } from './schemas.js';

const hex = (digits: number): z.ZodMiniString => z.string().check(z.regex(new RegExp(`^[0-9a-f]{${digits}}$`)));

const amount = (): z.ZodMiniNumber => z.number().check(z.nonnegative());

/** Metadata is open, and each of its fields optional. */
function metadata(fields: Record<string, z.ZodMiniType> = {}): z.ZodMiniType {
  return z.optional(z.partial(z.looseObject(fields)));
}

function callMetadataSchemas(): Record<string, z.ZodMiniType> {
  const call = { response_id: z.string(), server_address: z.string(), service_tier: z.string(), purpose: z.string() };
  const counts = COUNTS.filter((count) => count !== 'inputTokens' && count !== 'outputTokens');
  return {
    'model.invoke': metadata({ ...call, finish_reasons: z.array(z.string()), time_to_first_chunk_ms: amount() }),
    'cost.record': metadata({
      ...call,
      model: z.string(),
      provider: z.string(),
      ...Object.fromEntries(counts.map((count) => [COUNT_NAMES[count], amount()])),
      side_calls: z.array(z.looseObject({ kind: z.string(), model: z.optional(z.string()) })),
      cost_basis: z.enum(COST_BASES),
      price_table_version: z.string(),
      total_of: z.string(),
      unpriced_reason: z.enum(UNPRICED_REASONS),
      estimate_usd: amount(),
    }),
  };
}

/** The JSON Schema of an event, for consumers in other languages. */
export function eventJsonSchema(): object {
  const envelope = {
    event_id: z.string(),
    org_id: z.string().check(z.minLength(1)),
    trace_id: hex(32),
    span_id: hex(16),
    parent_span_id: z.optional(hex(16)),
    timestamp_ns: z.string().check(z.regex(/^[0-9]+$/)),
    agent_name: z.optional(z.string()),
    conversation_id: z.optional(z.string()),
    labels: z.optional(z.record(z.string(), z.string())),
  };
  const known = callMetadataSchemas();
  const variants = Object.entries(payloadSchemas).map(([type, payload]) =>
    z.strictObject({
      event_type: z.literal(type),
      ...envelope,
      metadata: known[type] ?? metadata(),
      payload: payload(),
    }),
  );
  return { title: 'spanledger AgentEvent', ...z.toJSONSchema(z.union(variants)) };
}
