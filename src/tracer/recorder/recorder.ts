import { context } from '@opentelemetry/api';
import type { EventType, Payload } from '../../core/events/schemas.js';
import { toMessages } from '../../core/genai/messages.js';
import type { Usage } from '../../core/pricing/rates.js';
import { withAmbient } from '../context/ambient.js';
import { nowMillis } from '../runtime/clock.js';
import type { Activity, Origin } from './activity.js';
import { AgentSpan } from './agent-span.js';
import { emitEvent } from './emit.js';
import { type Handoff, recordHandoff } from './handoff.js';
import { ModelSpan } from './model-span.js';
import { guarded } from './policy.js';
import { Source, type SourceOptions } from './source.js';
import { type Integration, ToolSpan } from './tool-span.js';

export interface AgentCall {
  name: string;
  id?: string;
  input?: unknown;
  conversationId?: string;
}

export interface ModelCall {
  model: string;
  provider?: string;
  usage?: Usage;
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
  return hooksAt(new Source(options));
}

/** Runs `work` with the activity as the parent of what it records, and of the spans that it starts. */
export function within<T>(activity: Activity, work: () => T): T {
  return withAmbient({ activity }, () => context.with(activity.context, work));
}

function hooksAt(origin: Origin): Recorder {
  const start = (call: AgentCall): AgentSpan | undefined =>
    guarded('An agent', () => {
      const { name, id, input, conversationId } = call;
      return new AgentSpan(origin, { name, id, input, conversationId });
    });
  const end = (agent: AgentSpan | undefined, result?: Parameters<AgentSpan['end']>[0]): void =>
    guarded('An agent', () => agent?.end(result));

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
      return { ...hooksAt(agent ?? origin), end: (result) => end(agent, result) };
    },
    modelCall: (call) => guarded('A model call', () => recordModelCall(origin, call)),
    toolCall: (call) => guarded('A tool call', () => recordToolCall(origin, call)),
    handoff: (handoff) =>
      guarded('A handoff', () => {
        const { from, to, context, reason } = handoff;
        recordHandoff(origin, { from, to, context, reason });
      }),
    emit: (type, payload) => guarded('An event', () => emitEvent(origin, String(type), payload)),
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

function recordModelCall(
  origin: Origin,
  { model, provider, usage, responseId, input, output, error, latencyMillis }: ModelCall,
): void {
  const { startMillis, endMillis } = timesOf(latencyMillis);
  const span = new ModelSpan(origin, { model, provider, startMillis });
  // Content that cannot be read must not cost the usage.
  const messages = (value: unknown, role: string): ReturnType<typeof toMessages> | undefined =>
    span.content && value !== undefined ? guarded("A model call's content", () => toMessages(value, role)) : undefined;
  span.setRequest({ input: messages(input, 'user') });
  if (usage && usage.inputTokens === undefined && usage.outputTokens === undefined) {
    span.run.policy.report(
      'invalid_event',
      'modelCall: usage has neither inputTokens nor outputTokens, so it gave no cost',
    );
  }
  span.end({ id: responseId, usage, output: messages(output, 'assistant'), error, endMillis });
}

function recordToolCall(origin: Origin, { name, input, output, error, integration, latencyMillis }: ToolCall): void {
  const { startMillis, endMillis } = timesOf(latencyMillis);
  new ToolSpan(origin, { name, input, integration, startMillis }).end({ output, error, endMillis });
}
