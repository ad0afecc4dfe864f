import type {
  ActionGroupInvocationInput,
  InvocationInput,
  Metadata,
  Observation,
  Parameter,
} from '@aws-sdk/client-bedrock-agent-runtime';
import { Spanledger, UNAVAILABLE } from '../../core/events/attributes.js';
import { parseArguments } from '../../core/genai/parts.js';
import { toJson } from '../../core/json/snapshot.js';
import type { Activity, Ending } from '../../tracer/recorder/activity.js';
import { ToolSpan } from '../../tracer/recorder/tool-span.js';
import { Repeats } from './repeats.js';
import type { Interval, Timeline } from './timeline.js';

type Family = 'ACTION_GROUP' | 'KNOWLEDGE_BASE' | 'CODE_INTERPRETER';

interface Tool {
  family: Family;
  name: string | undefined;
  type: string;
  group?: string;
  callId?: string;
  input: unknown;
}

interface Call {
  tool: Tool;
  /** As it was when asked for, and only with content on. */
  input: unknown;
  traceId: string | undefined;
  askedAt: number | undefined;
}

interface Result {
  family: string | undefined;
  metadata?: Metadata;
  output?: unknown;
  error?: unknown;
}

/** An agent's tool calls. A span is made from both traces of a call: the first is often stamped after the tool has finished. */
export class ToolCalls {
  readonly #agent: Activity;
  readonly #timeline: Timeline;
  readonly #open: Call[] = [];
  readonly #repeats = new Repeats();

  constructor(agent: Activity, timeline: Timeline) {
    this.#agent = agent;
    this.#timeline = timeline;
  }

  ask(invocation: InvocationInput, at: number | undefined): void {
    const tool = toolOf(invocation);
    if (!tool || this.#repeats.has(at, JSON.stringify(invocation))) return;
    const input = this.#agent.run.content && toJson(tool.input);
    this.#open.push({ tool, input, traceId: invocation.traceId, askedAt: at });
  }

  /** A result that answers no call names no tool, or belongs to a call that an earlier request recorded. */
  answer(observation: Observation, at: number | undefined): void {
    const result = resultOf(observation);
    if (!result) return;
    const { metadata, output, error } = result;
    if (metadata?.clientRequestId && this.#repeats.has(metadata.clientRequestId, metadata.endTime?.getTime(), at)) {
      return;
    }
    const index = this.#open.findIndex(
      (call) => call.traceId === observation.traceId && call.tool.family === result.family,
    );
    if (index < 0) return;
    const [call] = this.#open.splice(index, 1);
    this.#record(call as Call, this.#timeline.interval(metadata, at), { output, error });
  }

  /** Records the calls whose result has not come. */
  end(ending: Ending): void {
    for (const call of this.#open.splice(0))
      this.#record(call, this.#timeline.interval(undefined, call.askedAt), ending);
  }

  #record(call: Call, { startMillis, endMillis }: Interval, ending: Ending & { output?: unknown }): void {
    const { name = UNAVAILABLE, type, callId, group } = call.tool;
    const { input } = call;
    const span = new ToolSpan(this.#agent, { name, type, callId, input, startMillis, integration: 'service' });
    span.set(Spanledger.toolGroup, group);
    const { status, error, output } = ending;
    span.end({ status, error, endMillis, output: span.content && parseArguments(output) });
  }
}

function toolOf(invocation: InvocationInput): Tool | undefined {
  const { actionGroupInvocationInput: action, knowledgeBaseLookupInput: lookup } = invocation;
  if (action) return actionOf(action);
  if (lookup) {
    const { knowledgeBaseId: name, text } = lookup;
    return { family: 'KNOWLEDGE_BASE', name, type: 'knowledge_base', input: { text } };
  }
  const input = invocation.codeInterpreterInvocationInput;
  return input && { family: 'CODE_INTERPRETER', name: 'code_interpreter', type: 'code_interpreter', input };
}

function actionOf(action: ActionGroupInvocationInput): Tool {
  const { actionGroupName: group, verb = '', apiPath } = action;
  const input: Record<string, unknown> = byName(action.parameters);
  const [body] = Object.values(action.requestBody?.content ?? {});
  if (body) input.requestBody = byName(body);
  const isApi = !action.function && apiPath;
  return {
    family: 'ACTION_GROUP',
    name: isApi ? `${verb.toUpperCase()} ${apiPath}`.trim() : (action.function ?? group),
    type: isApi ? 'action_group_api' : 'action_group_function',
    group,
    callId: action.invocationId,
    input,
  };
}

function byName(parameters: Parameter[] = []): Record<string, unknown> {
  return Object.fromEntries(parameters.map(({ name, value }) => [name, value]));
}

function resultOf(observation: Observation): Result | undefined {
  const { actionGroupInvocationOutput: action, knowledgeBaseLookupOutput: lookup, repromptResponse } = observation;
  if (action) return { family: 'ACTION_GROUP', metadata: action.metadata, output: action.text };
  if (lookup) return { family: 'KNOWLEDGE_BASE', metadata: lookup.metadata, output: lookup.retrievedReferences };
  if (repromptResponse) {
    return { family: repromptResponse.source, error: { name: 'Reprompt', message: repromptResponse.text } };
  }
  if (!observation.codeInterpreterInvocationOutput) return undefined;
  const { metadata, ...output } = observation.codeInterpreterInvocationOutput;
  const name = output.executionTimeout ? 'ExecutionTimeout' : output.executionError && 'ExecutionError';
  const error = name ? { name, message: output.executionError ?? name } : undefined;
  return { family: 'CODE_INTERPRETER', metadata, output, error };
}
