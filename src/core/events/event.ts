import type { JsonObject } from '../json/json.js';
import type { EventType, Payload } from './schemas.js';

export interface EventOf<Type extends string, Body> {
  event_type: Type;
  /** Derived from the span, so a batch delivered twice gives the same ids. */
  event_id: string;
  org_id: string;
  trace_id: string;
  span_id: string;
  parent_span_id?: string;
  /** Unix time in nanoseconds, as a decimal. */
  timestamp_ns: string;
  agent_name?: string;
  conversation_id?: string;
  /** Those of `withLabels`. */
  labels?: Record<string, string>;
  metadata?: JsonObject;
  payload: Body;
}

export type AgentEvent<Type extends EventType = EventType> = { [T in Type]: EventOf<T, Payload<T>> }[Type];

/** The part of a zod schema that is used, so that any copy or version of zod fits. */
export interface PayloadSchema {
  safeParse(
    value: unknown,
  ):
    | { success: true }
    | { success: false; error: { issues: readonly { path: readonly PropertyKey[]; message: string }[] } };
}

/** A payload is validated and delivered as it was given, so its type is the schema's input. */
type InputOf<Schema> = Schema extends { '~standard': { types?: { input: infer Body } } } ? Body : unknown;

export type CustomEvents = Record<string, PayloadSchema>;

export type CustomEvent<Custom extends CustomEvents> = {
  [T in keyof Custom & string]: EventOf<T, InputOf<Custom[T]>>;
}[keyof Custom & string];

export const LAYERS = {
  L1: ['agent.input', 'agent.output'],
  L2: ['agent.code'],
  L3: ['model.invoke'],
  L4a: ['environment.config'],
  L4b: ['environment.metrics'],
  L5a: ['tool.call'],
  L5b: ['tool.logic'],
  L5c: ['tool.environment'],
} as const satisfies Record<string, EventType[]>;

export type Layer = keyof typeof LAYERS;
