import { context } from '@opentelemetry/api';
import * as z from 'zod/mini';
import type { EventType, Payload } from '../../core/events/schemas.js';
import { namesOf } from '../../core/genai/formats/fields.js';
import { toMessages } from '../../core/genai/messages.js';
import { COUNTS, MAIN_COUNTS, type Usage } from '../../core/genai/usage.js';
import { checkOptions, type OptionRules, optionsChecker, Rule } from '../../core/options.js';
import { hostOf } from '../../core/pricing/sellers.js';
import type { Report } from '../../core/problem.js';
import { withAmbient } from '../context/ambient.js';
import { nowMillis } from '../runtime/clock.js';
import { guarded } from '../runtime/problems.js';
import type { Activity, SpanOwner } from './activity.js';
import { AgentSpan } from './agent-span.js';
import { emitEvent } from './emit.js';
import { type Handoff, recordHandoff } from './handoff.js';
import { ModelSpan } from './model-span.js';
import { ADAPTER_OPTIONS, Source, type SourceOptions } from './source.js';
import { type Integration, ToolSpan } from './tool-span.js';

export interface AgentCall {
  name: string;
  id?: string;
  input?: unknown;
  conversationId?: string;
}

export interface ModelCall {
  model: string;
  /** The model that the reply names, which is the one that is priced. */
  responseModel?: string;
  provider?: string;
  /** The host or base URL that was called. It tells the seller, and an unknown one has no list price. */
  host?: string | URL;
  usage?: Usage;
  /** The tier that served the call, such as `flex`, `priority` or `batch`. */
  serviceTier?: string;
  /** What the seller says that it charged. */
  chargeUsd?: number;
  finishReasons?: string[];
  timeToFirstChunkMillis?: number;
  /** The provider's id for the reply. With it, a call that the client's instrumentation reports too counts once. */
  responseId?: string;
  /** Text, or messages in the Chat Completions or GenAI shape. */
  input?: unknown;
  output?: unknown;
  error?: unknown;
  latencyMillis?: number;
}

export interface ToolCall {
  name: string;
  input?: unknown;
  output?: unknown;
  error?: unknown;
  /** Default: `library`. */
  integration?: Integration;
  latencyMillis?: number;
}

/** Manual hooks for any agent loop. None of them throws; `agent` passes on what its function returns or throws. */
export interface Recorder {
  /** Records an agent around `work`. The outermost one is the run. */
  agent<T>(call: AgentCall, work: () => T): Promise<Awaited<T>>;
  /** For callback code: what is recorded on the handle belongs to this agent. */
  startAgent(call: AgentCall): AgentHandle;
  modelCall(call: ModelCall): void;
  toolCall(call: ToolCall): void;
  handoff(handoff: Handoff): void;
  emit<Type extends string>(type: Type, payload: Type extends EventType ? Payload<Type> : unknown): void;
}

export interface AgentHandle extends Recorder {
  end(result?: { output?: unknown; error?: unknown }): void;
}

export function createRecorder(options: SourceOptions): Recorder {
  const rules = { framework: Rule.name, provider: Rule.string, ...ADAPTER_OPTIONS };
  checkOptions('createRecorder', options, rules, ['framework']);
  return hooksAt(new Source(options));
}

/** Reports a misspelt field, or one that breaks its rule, and lets the rest be recorded. Other values are checked as events. */
function fieldChecker<Fields>(
  hook: string,
  fields: readonly (keyof Fields)[],
  ruled: Partial<OptionRules<Fields>> = {},
): (given: unknown, report: Report) => void {
  const rules = { ...Object.fromEntries(fields.map((field) => [field, Rule.any])), ...ruled };
  const problemOf = optionsChecker(hook, rules as OptionRules<Record<string, unknown>>);
  return (given, report) => {
    const problem = given === undefined || given === null ? undefined : problemOf(given);
    if (problem) report('invalid_option', problem);
  };
}

const OUTPUT = ['output', 'error'] as const;
const check = {
  agent: fieldChecker<AgentCall>('agent', ['name', 'id', 'input', 'conversationId']),
  end: fieldChecker('end', [...OUTPUT]),
  modelCall: fieldChecker<ModelCall>(
    'modelCall',
    [
      'model',
      'responseModel',
      'provider',
      'usage',
      'responseId',
      'input',
      ...OUTPUT,
      'latencyMillis',
      'timeToFirstChunkMillis',
    ],
    {
      host: [z.nullable(z.union([z.string(), z.instanceof(URL)])), 'a host or a URL'],
      serviceTier: [z.nullable(z.string()), 'a string'],
      chargeUsd: [z.nullable(z.number().check(z.nonnegative())), 'a non-negative number of dollars'],
      finishReasons: [z.nullable(z.array(z.nullish(z.string()))), 'a list of strings'],
    },
  ),
  usage: fieldChecker<Usage>('usage', COUNTS),
  toolCall: fieldChecker<ToolCall>('toolCall', ['name', 'input', ...OUTPUT, 'integration', 'latencyMillis']),
  handoff: fieldChecker<Handoff>('handoff', ['from', 'to', 'context', 'reason']),
};

/** Runs `work` with the activity as the parent of what it records, and of the spans that it starts. */
export function within<T>(activity: Activity, work: () => T): T {
  return withAmbient({ enclosing: activity }, () => context.with(activity.context, work));
}

function hooksAt(owner: SpanOwner): Recorder {
  const { report } = 'span' in owner ? owner.run.policy : owner;
  const guard = <T>(what: string, work: () => T): T | undefined => guarded(what, work, report);
  const start = (call: AgentCall): AgentSpan | undefined =>
    guard('An agent', () => {
      check.agent(call, report);
      const { name, id, input, conversationId } = call;
      return new AgentSpan(owner, { name, id, input, conversationId });
    });
  const end = (agent: AgentSpan | undefined, result?: Parameters<AgentSpan['end']>[0]): void =>
    guard('An agent', () => {
      check.end(result, report);
      agent?.end(result);
    });

  return {
    async agent<T>(call: AgentCall, work: () => T): Promise<Awaited<T>> {
      const agent = start(call);
      try {
        const output = await (agent ? within(agent, work) : work());
        end(agent, { output });
        return output;
      } catch (error) {
        end(agent, { error: error ?? 'Nothing was thrown' });
        throw error;
      }
    },
    startAgent(call) {
      const agent = start(call);
      return { ...hooksAt(agent ?? owner), end: (result) => end(agent, result) };
    },
    modelCall: (call) => guard('A model call', () => recordModelCall(owner, call, report)),
    toolCall: (call) => guard('A tool call', () => recordToolCall(owner, call, report)),
    handoff: (handoff) =>
      guard('A handoff', () => {
        check.handoff(handoff, report);
        const { from, to, context, reason } = handoff;
        recordHandoff(owner, { from, to, context, reason });
      }),
    emit: (type, payload) => guard('An event', () => emitEvent(owner, String(type), payload)),
  };
}

/** The hooks are called when the call is over, so its span reaches back by its latency. */
function timesOf(latencyMillis = 0): { startMillis: number; endMillis: number } {
  const endMillis = nowMillis();
  return {
    startMillis: latencyMillis > 0 && latencyMillis < endMillis ? endMillis - latencyMillis : endMillis,
    endMillis,
  };
}

function recordModelCall(owner: SpanOwner, call: ModelCall, report: Report): void {
  const { model, provider, usage, responseId, input, output, error, latencyMillis } = call;
  check.modelCall(call, report);
  const { startMillis, endMillis } = timesOf(latencyMillis);
  const span = new ModelSpan(owner, { model, provider, host: hostOf(call.host), startMillis });
  // Content that cannot be read must not cost the usage.
  const messages = (value: unknown, role: string): ReturnType<typeof toMessages> | undefined =>
    span.content && value !== undefined
      ? guarded("A model call's content", () => toMessages(value, role), report)
      : undefined;
  span.setRequest({ input: messages(input, 'user') });
  if (usage && MAIN_COUNTS.every((count) => usage[count] === undefined)) {
    span.run.policy.report(
      'invalid_event',
      'modelCall: usage has neither inputTokens nor outputTokens, so it gave no cost',
    );
  } else check.usage(usage, report);
  span.end({
    id: responseId,
    model: call.responseModel,
    usage,
    serviceTier: call.serviceTier,
    chargeUsd: call.chargeUsd,
    finishReasons: call.finishReasons ? namesOf([call.finishReasons].flat()) : undefined,
    firstChunkMillis: call.timeToFirstChunkMillis,
    output: messages(output, 'assistant'),
    error,
    endMillis,
  });
}

function recordToolCall(owner: SpanOwner, call: ToolCall, report: Report): void {
  const { name, input, output, error, integration, latencyMillis } = call;
  check.toolCall(call, report);
  const { startMillis, endMillis } = timesOf(latencyMillis);
  new ToolSpan(owner, { name, input, integration, startMillis }).end({ output, error, endMillis });
}
