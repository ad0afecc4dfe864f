// What rests on behaviour that @openai/agents (0.19 and 0.20) does not publish, with the checks that it still holds.
import type { AsyncResource } from 'node:async_hooks';
import { EventEmitter } from 'node:events';
import * as sdk from '@openai/agents';
import type { Billing } from '../../core/genai/billing.js';
import { fieldsOf, nameOf } from '../../core/genai/formats/fields.js';
import type { Reply } from '../../core/genai/formats/format.js';
import { readOpenAiUsage } from '../../core/genai/formats/openai-usage.js';
import { shared } from '../../tracer/runtime/globals.js';
import { reportToAll } from '../../tracer/runtime/problems.js';
import type { Failure } from './failure.js';

function reportChange(change: string): void {
  reportToAll('framework_changed', `This release of @openai/agents ${change}`);
}

// Wrapped methods

type Method = (...args: never[]) => unknown;
type Around<Owner, Wrapped extends Method> = (
  self: Owner,
  args: Parameters<Wrapped>,
  proceed: () => ReturnType<Wrapped>,
) => ReturnType<Wrapped>;
type AroundOf<Owner, Name extends keyof Owner> = Around<Owner, Extract<Owner[Name], Method>>;
export type ModelClass = { prototype: sdk.Model };

const originals = shared('openai-agents.originals', () => new WeakMap<object, Record<PropertyKey, Method>>());

/** Wraps a method, unless that has been done. */
function wrap<Owner extends object, Name extends keyof Owner>(owner: Owner, name: Name, around: AroundOf<Owner, Name>) {
  const known = originals.get(owner) ?? {};
  const original = owner[name] as Extract<Owner[Name], Method>;
  if (known[name]) return;
  if (typeof original !== 'function') return reportChange(`has no ${String(name)} method, so calls may be missing`);
  originals.set(owner, { ...known, [name]: original });
  owner[name] = function (this: Owner, ...args: Parameters<typeof original>) {
    return around(this, args, () => Reflect.apply(original, this, args));
  } as Owner[Name];
}

// biome-ignore lint/suspicious/noExplicitAny: a run's context and agent are the application's own
type Result = sdk.RunResult<any, any> | sdk.StreamedRunResult<any, any>;
type Run = (agent: unknown, input: unknown, options?: { stream?: boolean }) => Promise<Result>;

/** The `Runner` behind `run()` or `asTool` is private. */
export function aroundRuns(around: Around<sdk.Runner, Run>): void {
  wrap(sdk.Runner.prototype, 'run', around as never);
}

export function aroundModelCalls(
  { prototype }: ModelClass,
  around: { whole: AroundOf<sdk.Model, 'getResponse'>; streamed: AroundOf<sdk.Model, 'getStreamedResponse'> },
): void {
  wrap(prototype, 'getResponse', around.whole);
  wrap(prototype, 'getStreamedResponse', around.streamed);
}

export function aroundCompactions(around: AroundOf<sdk.OpenAIResponsesCompactionSession, 'runCompaction'>): void {
  wrap(sdk.OpenAIResponsesCompactionSession.prototype, 'runCompaction', around);
}

export function aroundRealtimeConnects(around: AroundOf<sdk.realtime.RealtimeSession, 'connect'>): void {
  wrap(sdk.realtime.RealtimeSession.prototype, 'connect', around);
}

/** The SDK cannot list its processors or take one out. */
export function filterUploads(isKept: (traceId: string) => boolean): void {
  const { prototype } = sdk.OpenAITracingExporter;
  wrap(prototype, 'export', async (_exporter, args, proceed) => {
    args[0] = args[0].filter(({ traceId }) => isKept(traceId));
    if (args[0].length > 0) await proceed();
  });
}

// Model calls

const baseUrls = new WeakMap<object, unknown>();

/** An agent's `model` is a name or a model. */
export const modelNameOf = (model: unknown): string | undefined => nameOf(model) ?? nameOf(fieldsOf(model)._model);

/** Tells `found` the base URL of one of the SDK's models, before any reply can arrive. */
export function findBaseUrl(model: object, found: (baseUrl: unknown) => void): void {
  const known = fieldsOf(fieldsOf(model)._client).baseURL ?? baseUrls.get(model);
  if (known || !(model instanceof sdk.OpenAIChatCompletionsModel)) found(known);
  else probeBaseUrl(model, found);
}

/**
 * The Chat Completions model hides its client, and shows the URL only on the span of a request without settings
 * (agents-openai/dist/openaiChatCompletionsModel.mjs). So it is given one in a trace that records nothing: aborted and
 * without input, it fails before anything is sent.
 */
function probeBaseUrl(model: object, found: (baseUrl: unknown) => void): void {
  const getResponse = originals.get(sdk.OpenAIChatCompletionsModel.prototype)?.getResponse as Method;
  let data: sdk.GenerationSpanData | undefined;
  const probe = {
    signal: AbortSignal.abort(),
    get modelSettings() {
      data = sdk.getCurrentSpan()?.spanData;
      return data ? undefined : {};
    },
  };
  void sdk.withTrace(new sdk.NoopTrace(), async () => {
    const refused = Reflect.apply(getResponse, model, [probe]).catch(() => {});
    if (!data) await refused;
    if (!data?.model_config) reportChange('hides the host of a Chat Completions call, so its seller is guessed');
    baseUrls.set(model, data?.model_config?.base_url);
    found(baseUrls.get(model));
  });
}

/** The Chat Completions model always shows its settings, and the AI SDK bridge a provider among them. */
export function isFromOpenAiModel(data: sdk.ResponseSpanData | sdk.GenerationSpanData): boolean {
  return data.type === 'response' || (data.model_config !== undefined && !data.model_config.provider);
}

/** The SDK makes a model call's span current before it starts it, unless the call is streamed. */
export function looksStreamed(span: object, known: boolean | undefined): boolean {
  const streamed = sdk.getCurrentSpan() !== span;
  if (known && !streamed) reportChange('hides which calls stream, so a cancelled stream can pass for a pause');
  return streamed;
}

export function compactionTargetOf(session: object): { model: string | undefined; baseUrl: unknown } {
  const { model, client } = fieldsOf(session);
  if (!model) reportChange("hides the model of a session's compaction, so it has no price");
  return { model: nameOf(model), baseUrl: fieldsOf(client).baseURL };
}

/**
 * For a Chat Completions stream the SDK makes up a reply (openaiChatCompletionsStreaming.mjs). It may have an id that all
 * calls share, and keeps only OpenAI's own fields of the usage, undefined or not.
 */
export function withoutStandIns(reply: Reply, block: unknown): Reply {
  const usage = fieldsOf(block);
  if (reply.id === 'FAKE_ID') reply.id = undefined;
  if ('prompt_tokens_details' in usage && usage.prompt_tokens_details === undefined)
    reply.usageGap ??= 'no_cache_counts';
  return reply;
}

/** A generation span's own usage is the Responses API's, but the AI SDK bridge has one `details` for both sides. */
export function generationUsage(value: unknown): Billing {
  const block = fieldsOf(value);
  const details = fieldsOf(block.details);
  const input = { cached_tokens: details.cached_input_tokens, ...details };
  return readOpenAiUsage({ input_tokens_details: input, output_tokens_details: details, ...block });
}

// How runs end

export function checkAnswerHeard(answered: boolean, result: Result): void {
  if (!answered && !result.interruptions?.length)
    reportChange('answers without agent_end, so a run can get the wrong status');
}

/** A run that really fails overwrites this error, so an error handler has answered. */
export const isHandledMaxTurns = (error: sdk.SpanError | null): boolean => error?.message === 'Max turns exceeded';

export const isOutputTripwire = ({ message }: Failure): boolean => /^(?:[\w$]+: )?Output guardrail/.test(message);

/** A new agent's span lists its tools only later; one that a resume restored has them from the start. */
export const isRestored = (data: sdk.AgentSpanData): boolean => Boolean(data.tools?.length);

/** The SDK never ends a trace whose function threw, but `getCurrentTrace` stops answering inside it. */
export const hasUnwound = (inside: AsyncResource): boolean => !inside.runInAsyncScope(sdk.getCurrentTrace);

/** A tool guardrail has no span; the error that it raises names it, after a class name that may be minified. */
export function trippedToolGuardrail({ name, message }: Failure) {
  const [, side, guardrail] = /^(?:[\w$]+: )?Tool (input|output) guardrail triggered: (.*)$/s.exec(message) ?? [];
  if (guardrail !== undefined)
    return { name: guardrail, stage: side === 'input' ? 'tool_input' : 'tool_output' } as const;
  if (/^Tool\w+TripwireTriggered$/.test(name)) reportChange('does not name a tripped tool guardrail');
  return undefined;
}

// Agents as tools

/** Only an agent's tool has stream events to subscribe to. */
export const isAgentTool = (tool: object): boolean => 'on' in tool;

/** Undefined for a copied tool, or one from another copy of the SDK. */
export function agentBehind(tool: sdk.Tool): sdk.Agent | undefined {
  const agent = listedAgent(tool);
  if (!agent && !listedAgent(new sdk.Agent({ name: 'Probe' }).asTool({})))
    reportChange('hides the agent behind a tool, so node keys go unchecked');
  return agent;
}

/** The tool does not show its agent, but a `RunState` lists all agents to its tool tracker when it is serialised. */
function listedAgent(tool: sdk.Tool): sdk.Agent | undefined {
  const holder = new sdk.Agent({ name: 'Holder', tools: [tool] });
  let listed: sdk.Agent[] = [];
  try {
    const state = new sdk.RunState(new sdk.RunContext(), '', holder, 1);
    state._toolUseTracker.toJSON = (options) => {
      listed = [...(options?.agentIdentityKeys?.keys() ?? [])];
      return {};
    };
    state.toJSON();
  } catch {
    // The probe reports it.
  }
  return listed.find((agent) => agent !== holder);
}

// Other copies of the SDK

/** No hook says who replaces the processors. `prepare` runs before each time, and its answer after a loading copy's. */
export function afterCopyLoads(prepare: () => () => void): void {
  wrap(sdk.getGlobalTraceProvider(), 'setProcessors', (_provider, [processors], proceed) => {
    const restore = prepare();
    proceed();
    if (isFromLoadingCopy(processors)) restore();
  });
}

// A minifier renames the class, but not the options that its constructor takes.
const isBatchClass = (type: unknown) => String(type).includes('exportTriggerRatio');
const batchClasses = shared('openai-agents.copies', () => new WeakSet<object>()).add(sdk.BatchTraceProcessor);

/**
 * Each copy of the SDK replaces all processors with its upload as it loads (agents/dist/index.mjs). That call is the
 * first to bring the copy's own `BatchTraceProcessor`, which tells it from the application's calls.
 */
function isFromLoadingCopy(processors: sdk.TracingProcessor[]): boolean {
  if (!isBatchClass(sdk.BatchTraceProcessor)) reportChange('hides when a second copy loads and restarts the upload');
  const type = processors.length === 1 ? processors[0]?.constructor : undefined;
  if (!type || batchClasses.has(type) || !isBatchClass(type)) return false;
  batchClasses.add(type);
  return true;
}

const HOOKS: ReadonlySet<unknown> = new Set(['agent_start', 'agent_end', 'history_updated']);

/** Runners and realtime sessions of every copy give their hooks through Node's emitter (agents-core/dist/shims/shims-node.mjs). */
export function beforeHooks(listener: (emitter: object, hook: string, args: unknown[]) => void): void {
  const { emit } = EventEmitter.prototype;
  EventEmitter.prototype.emit = function (this: EventEmitter, type: string, ...args: unknown[]) {
    if (HOOKS.has(type)) listener(this, type, args);
    return emit.call(this, type, ...args);
  };
}

export function isRealtimeSession(emitter: object): emitter is sdk.realtime.RealtimeSession {
  return 'initialAgent' in emitter && 'transport' in emitter;
}
