import { SpanStatusCode } from '@opentelemetry/api';
import { hasUsage } from '../genai/billing.js';
import { messageText } from '../genai/message-text.js';
import { defined, type Json, type JsonObject, parseOrKeep } from '../json/json.js';
import { ERROR_TYPE, GenAi, type Kind, SAMPLING_SETTINGS, Spanledger, UNAVAILABLE } from './attributes.js';
import { costMetadata, replyMetadata } from './model-call.js';
import type { EventType } from './schemas.js';
import { durationNanos, kindOf, nanosText, type SpanAttributes, type SpanRecord } from './span-record.js';

/** How one event type is read from a span. Without `full`, content stays unparsed: it cannot make an event invalid. */
export interface Reader {
  payload(span: SpanRecord, full: boolean): unknown;
  metadata?(span: SpanRecord): Record<string, unknown>;
}

/** The event types that a span of this kind carries before any layer is switched off. */
export function carriedTypes(kind: Kind | undefined, attributes: SpanAttributes): EventType[] {
  switch (kind) {
    case 'run':
    case 'agent':
      return ['agent.input', 'agent.output'];
    case 'model':
      return hasUsage(attributes) ? ['model.invoke', 'cost.record'] : ['model.invoke'];
    case 'tool':
      return ['tool.call'];
    case 'handoff':
      return ['agent.handoff'];
    case 'violation':
      return ['policy.violation'];
    case 'state':
      return ['agent.state.change'];
    case 'step':
      return attributes[Spanledger.stateAfter] === undefined ? [] : ['agent.state.change'];
    case 'evaluation':
      return ['evaluation.result'];
    default:
      return [];
  }
}

/** Reads a content attribute. SDK 3.x lets other libraries store objects where 2.x needs JSON text. */
export function contentOf(attributes: SpanAttributes, key: string): Json | undefined {
  const value = attributes[key];
  return typeof value === 'string' ? parseOrKeep(value) : (value as Json | undefined);
}

export function runStatusOf({ attributes, status }: SpanRecord): unknown {
  return attributes[Spanledger.runStatus] ?? (status.code === SpanStatusCode.ERROR ? 'failed' : 'succeeded');
}

export function modelNameOf(attributes: SpanAttributes): unknown {
  return attributes[GenAi.requestModel] || attributes[GenAi.responseModel] || UNAVAILABLE;
}

export function providerOf(attributes: SpanAttributes): unknown {
  const provider = attributes[GenAi.provider] || UNAVAILABLE;
  return provider === 'aws.bedrock' ? 'aws_bedrock' : provider;
}

function errorOf({ attributes, status }: SpanRecord): unknown {
  return status.code === SpanStatusCode.ERROR ? status.message || attributes[ERROR_TYPE] || 'Error' : undefined;
}

/** A span without length marks a moment: how long the call took is unknown, not zero. */
function latencyOf(span: SpanRecord): number | undefined {
  return durationNanos(span) / 1e6 || undefined;
}

function totalTokens(attributes: SpanAttributes): number | undefined {
  const input = attributes[GenAi.inputTokens];
  const output = attributes[GenAi.outputTokens];
  if (typeof input !== 'number') return undefined;
  if (typeof output === 'number') return input + output;
  return attributes[GenAi.operation] === 'embeddings' ? input : undefined;
}

function unfinished(span: SpanRecord): Record<string, unknown> {
  const status = runStatusOf(span);
  return status === 'succeeded' ? {} : { run_status: status, error: errorOf(span) };
}

function provenance({ attributes }: SpanRecord, subtype: string): Record<string, unknown> {
  return {
    framework: attributes[Spanledger.framework],
    agent_name: attributes[GenAi.agentName],
    agent_id: attributes[GenAi.agentId],
    session_id: attributes[GenAi.conversationId],
    trace_id: attributes[Spanledger.sourceTraceId],
    span_id: attributes[Spanledger.sourceSpanId],
    run_id: attributes[Spanledger.sourceRunId],
    enable_trace: attributes[Spanledger.sourceEnableTrace],
    event_subtype: attributes[Spanledger.subtype] === 'trace' ? subtype : undefined,
  };
}

function agentInput(span: SpanRecord, full: boolean): unknown {
  const { attributes } = span;
  const role = kindOf(attributes) === 'run' && attributes[Spanledger.subtype] !== 'trace' ? 'human' : 'agent';
  if (!full) return { content: { role, message: '' } };
  const raw = contentOf(attributes, GenAi.inputMessages) ?? contentOf(attributes, Spanledger.input);
  const metadata = defined({
    ...provenance(span, 'trace_start'),
    timestamp_ns: nanosText(span.startTime),
    raw_input: raw,
  });
  return { content: { role, message: messageText(raw), metadata } };
}

function agentOutput(span: SpanRecord, full: boolean): unknown {
  if (!full) return { content: { role: 'agent', message: '' } };
  const raw = contentOf(span.attributes, GenAi.outputMessages) ?? contentOf(span.attributes, Spanledger.output);
  const metadata = defined({
    ...provenance(span, 'trace_end'),
    timestamp_ns: nanosText(span.endTime),
    duration_ns: durationNanos(span),
    run_status: runStatusOf(span),
    error: errorOf(span),
    failure_code: span.attributes[Spanledger.sourceFailureCode],
    raw_output: raw,
  });
  return { content: { role: 'agent', message: messageText(raw), metadata } };
}

function modelInvoke(span: SpanRecord, full: boolean): unknown {
  const { attributes } = span;
  const name = modelNameOf(attributes);
  const served = attributes[GenAi.responseModel];
  const parameters: JsonObject = {};
  const payload = {
    model: {
      provider: providerOf(attributes),
      name,
      version: served && served !== name ? served : UNAVAILABLE,
      parameters,
    },
    prompt_tokens: attributes[GenAi.inputTokens],
    completion_tokens: attributes[GenAi.outputTokens],
    total_tokens: totalTokens(attributes),
    latency_ms: latencyOf(span),
  };
  if (!full) return payload;
  if (attributes[Spanledger.framework] !== undefined) parameters.framework = attributes[Spanledger.framework] as Json;
  for (const setting of SAMPLING_SETTINGS) {
    const value = attributes[setting.attribute];
    if (Number.isFinite(value)) parameters[setting.name] = value as number;
  }
  const input = contentOf(attributes, GenAi.inputMessages);
  const output = contentOf(attributes, GenAi.outputMessages);
  return defined({
    ...payload,
    input_messages: input === undefined || Array.isArray(input) ? input : [input],
    output_message: Array.isArray(output) && output.length <= 1 ? output[0] : output,
  });
}

function costRecord({ attributes }: SpanRecord, full: boolean): unknown {
  const cost = {
    tokens: totalTokens(attributes),
    prompt_tokens: attributes[GenAi.inputTokens],
    completion_tokens: attributes[GenAi.outputTokens],
    api_cost_usd: attributes[Spanledger.costUsd] ?? UNAVAILABLE,
  };
  return { cost: full ? defined(cost) : cost };
}

function toolCall(span: SpanRecord, full: boolean): unknown {
  const { attributes } = span;
  const tool = {
    name: attributes[GenAi.toolName],
    version: UNAVAILABLE,
    integration: attributes[Spanledger.toolIntegration] ?? 'library',
  };
  if (!full) return { tool, input: {}, error: errorOf(span), latency_ms: latencyOf(span) };
  const result = contentOf(attributes, GenAi.toolResult);
  return defined({
    tool,
    input: defined({
      framework: attributes[Spanledger.framework],
      tool_type: attributes[GenAi.toolType] ?? 'function',
      arguments: contentOf(attributes, GenAi.toolArguments),
    }),
    output: result === undefined ? undefined : { result },
    error: errorOf(span),
    latency_ms: latencyOf(span),
  });
}

function budgetViolation(attributes: SpanAttributes): unknown {
  const unit = attributes[Spanledger.budgetUnit];
  const limit = attributes[Spanledger.budgetLimit];
  return {
    violation: {
      type: 'policy_constraint',
      root_cause: `A budget of ${limit} ${unit} ended`,
      remediation: 'Raise the budget, or find what spent it',
      details: defined({
        guardrail_name: 'budget',
        triggered: true,
        unit,
        limit,
        spent: attributes[Spanledger.budgetSpent],
      }),
    },
  };
}

function violation({ attributes }: SpanRecord, full: boolean): unknown {
  if (attributes[Spanledger.budgetUnit] !== undefined) return budgetViolation(attributes);
  const name = attributes[Spanledger.guardrailName] ?? UNAVAILABLE;
  const stage = attributes[Spanledger.guardrailStage];
  return {
    violation: defined({
      type: 'policy_constraint',
      root_cause: `Guardrail ${name} intervened${stage ? ` on ${String(stage).replace('_', ' ')}` : ''}`,
      remediation: "Review the blocked content and the guardrail's rules",
      failed_layer: stage ? (String(stage).startsWith('tool') ? 'L5a' : 'L1') : undefined,
      details: defined({
        framework: attributes[Spanledger.framework],
        guardrail_name: name,
        policy_types: attributes[Spanledger.guardrailPolicies],
        triggered: true,
        output: full ? contentOf(attributes, Spanledger.output) : undefined,
      }),
    }),
  };
}

function hashNotes(attributes: SpanAttributes): Record<string, unknown> {
  return { hash_form: attributes[Spanledger.hashForm], hash_partial: attributes[Spanledger.hashPartial] };
}

export const READERS: ReadonlyMap<string, Reader> = new Map<EventType, Reader>([
  ['agent.input', { payload: agentInput }],
  ['agent.output', { payload: agentOutput }],
  [
    'model.invoke',
    { payload: modelInvoke, metadata: (span) => Object.assign(replyMetadata(span.attributes), unfinished(span)) },
  ],
  [
    'cost.record',
    {
      payload: costRecord,
      metadata: ({ attributes }) =>
        Object.assign(costMetadata(attributes), { model: modelNameOf(attributes), provider: providerOf(attributes) }),
    },
  ],
  [
    'tool.call',
    {
      payload: toolCall,
      metadata: (span) => ({
        ...unfinished(span),
        error: undefined,
        tool_call_id: span.attributes[GenAi.toolCallId],
        tool_group: span.attributes[Spanledger.toolGroup],
      }),
    },
  ],
  [
    'agent.handoff',
    {
      payload: ({ attributes }) => ({
        from_agent: attributes[Spanledger.handoffFrom],
        to_agent: attributes[Spanledger.handoffTo],
        handoff_context_hash: attributes[Spanledger.handoffHash],
        context_privacy_level: attributes[Spanledger.handoffPrivacy] ?? 'hashed',
      }),
      metadata: ({ attributes }) => ({
        hash_basis: attributes[Spanledger.handoffBasis] ?? 'context',
        ...hashNotes(attributes),
        route_hash: attributes[Spanledger.handoffRouteHash],
        reason: contentOf(attributes, Spanledger.handoffReason),
        context: contentOf(attributes, Spanledger.handoffContext),
      }),
    },
  ],
  ['policy.violation', { payload: violation }],
  [
    'agent.state.change',
    {
      payload: ({ attributes }) => ({
        state: {
          type: attributes[Spanledger.stateType] ?? 'internal',
          before_hash: attributes[Spanledger.stateBefore],
          after_hash: attributes[Spanledger.stateAfter],
        },
      }),
      metadata: ({ attributes }) => ({
        ...hashNotes(attributes),
        tag: attributes[Spanledger.stateTag],
        scope: attributes[Spanledger.stateScope],
        patch: contentOf(attributes, Spanledger.statePatch),
      }),
    },
  ],
  [
    'evaluation.result',
    {
      payload: (span) => ({
        evaluation: defined({
          name: span.attributes[GenAi.evaluationName],
          node_key: span.attributes[Spanledger.evaluationNode],
          success: runStatusOf(span) === 'succeeded',
          score: span.attributes[GenAi.evaluationScore],
          reasoning: span.attributes[GenAi.evaluationExplanation],
          error: errorOf(span) ?? span.attributes[Spanledger.runStatus],
        }),
      }),
    },
  ],
]);

/** For a span that carries its payload whole, as `emit` makes it. */
export const WHOLE_PAYLOAD: Reader = { payload: ({ attributes }) => contentOf(attributes, Spanledger.payload) };
