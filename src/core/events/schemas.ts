import * as z from 'zod/mini';
import type { Json } from '../json/json.js';

// Payloads come from JSON text or a snapshot, so walking content to prove that it is JSON would be wasted work.
const json = () => z.unknown() as z.ZodMiniType<Json>;
const jsonObject = () => z.record(z.string(), json());
const name = () => z.string().check(z.minLength(1));
const hash = () => z.string().check(z.regex(/^sha256:[0-9a-f]{64}$/));
const count = () => z.optional(z.int().check(z.nonnegative()));
const amount = () => z.number().check(z.nonnegative());
const percent = () => z.optional(z.number().check(z.nonnegative(), z.lte(100)));
const text = () => z.optional(z.string());

const content = () =>
  z.strictObject({
    content: z.strictObject({
      role: z.enum(['human', 'system', 'agent']),
      message: z.string(),
      metadata: z.optional(jsonObject()),
    }),
  });

/** The thirteen canonical payloads, and the one that judges add. Each is built when needed, to keep the import quick. */
export const payloadSchemas = {
  'agent.input': content,
  'agent.output': content,
  'agent.code': () =>
    z.strictObject({
      code: z.strictObject({
        repo: text(),
        commit: text(),
        artifact_hash: z.optional(hash()),
        config_hash: z.optional(hash()),
      }),
    }),
  'model.invoke': () =>
    z.strictObject({
      model: z.strictObject({ provider: name(), name: name(), version: name(), parameters: jsonObject() }),
      prompt_tokens: count(),
      completion_tokens: count(),
      total_tokens: count(),
      latency_ms: z.optional(amount()),
      input_messages: z.optional(z.array(json())),
      output_message: z.optional(json()),
    }),
  'environment.config': () =>
    z.strictObject({
      environment: z.strictObject({
        type: z.enum(['cloud', 'on_prem', 'simulated']),
        region: text(),
        attributes: jsonObject(),
      }),
    }),
  'environment.metrics': () =>
    z.strictObject({
      metrics: z.strictObject({
        cpu_pct: percent(),
        gpu_pct: percent(),
        memory_pct: percent(),
        latency_ms: z.optional(amount()),
        additional_metrics: jsonObject(),
      }),
    }),
  'tool.call': () =>
    z.strictObject({
      tool: z.strictObject({
        name: name(),
        version: name(),
        integration: z.enum(['library', 'script', 'service', 'agent']),
      }),
      input: jsonObject(),
      output: z.optional(jsonObject()),
      error: text(),
      latency_ms: z.optional(amount()),
    }),
  'tool.logic': () =>
    z.strictObject({ logic: z.strictObject({ description: z.string(), rules: z.array(z.string()) }) }),
  'tool.environment': () =>
    z.strictObject({
      environment: z.strictObject({ api: text(), permissions: z.array(z.string()), config: jsonObject() }),
    }),
  'agent.state.change': () =>
    z.strictObject({
      state: z.strictObject({ type: z.enum(['internal', 'ephemeral']), before_hash: hash(), after_hash: hash() }),
    }),
  'agent.handoff': () =>
    z.strictObject({
      from_agent: name(),
      to_agent: name(),
      handoff_context_hash: hash(),
      context_privacy_level: z.enum(['cleartext', 'redacted', 'hashed']),
    }),
  'cost.record': () =>
    z.strictObject({
      cost: z.strictObject({
        tokens: count(),
        prompt_tokens: count(),
        completion_tokens: count(),
        api_cost_usd: z.union([amount(), z.literal('unavailable')]),
        infra_cost_usd: z.optional(amount()),
        tool_calls: count(),
      }),
    }),
  'policy.violation': () =>
    z.strictObject({
      violation: z.strictObject({
        type: z.enum(['privacy', 'compliance', 'safety', 'capture', 'policy_constraint']),
        root_cause: z.string(),
        remediation: z.string(),
        failed_layer: text(),
        details: jsonObject(),
      }),
    }),
  'evaluation.result': () =>
    z.strictObject({
      evaluation: z.strictObject({
        name: name(),
        node_key: name(),
        success: z.boolean(),
        score: z.optional(z.number().check(z.nonnegative(), z.lte(1))),
        reasoning: text(),
        error: text(),
      }),
    }),
};

export type EventType = keyof typeof payloadSchemas;
export type Payload<Type extends EventType = EventType> = z.infer<ReturnType<(typeof payloadSchemas)[Type]>>;
