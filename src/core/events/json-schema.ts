import * as z from 'zod/mini';
import { payloadSchemas } from './schemas.js';

const hex = (digits: number): z.ZodMiniString => z.string().check(z.regex(new RegExp(`^[0-9a-f]{${digits}}$`)));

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
    metadata: z.optional(z.record(z.string(), z.unknown())),
  };
  const variants = Object.entries(payloadSchemas).map(([type, payload]) =>
    z.strictObject({ event_type: z.literal(type), ...envelope, payload: payload() }),
  );
  return { title: 'spanledger AgentEvent', ...z.toJSONSchema(z.union(variants)) };
}
