// What LangChain does not publish. Paths are under dist/ in @langchain/core 1.5.1 and @langchain/langgraph 1.7.5.
import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import type { Serialized } from '@langchain/core/load/serializable';
import type { RunnableConfig } from '@langchain/core/runnables';
import { AsyncLocalStorageProviderSingleton as langChainStorage } from '@langchain/core/singletons';
import { v7 as newRunId } from '@langchain/core/utils/uuid';
import { type Send, START } from '@langchain/langgraph';
import { type Fields, fieldsOf } from '../../core/genai/formats/fields.js';
import { isObject } from '../../core/json/json.js';
import { shared } from '../../tracer/runtime/globals.js';
import { reportToAll } from '../../tracer/runtime/problems.js';
import { nestedCallsAreTraced, prepareNestedCalls } from './nested-calls.js';

export type Metadata = Record<string, unknown> | undefined;

export type ChainKind = 'graph' | 'node' | 'chain';

/** The parts of a compiled graph that are read (pregel/index.js). */
export interface Compiled {
  name?: string;
  /** Each node's subgraphs. Undefined for a plain runnable. */
  nodes?: Map<string, object[]>;
  outputKeys?: string[];
}

const changed = (what: string): void => reportToAll('framework_changed', `This version of LangChain ${what}`);

/** The id of the run that the calling code is in: core's runnables/base.js gives it a child callback manager. */
export function callerId(config = langChainStorage.getRunnableConfig()): string | undefined {
  return config?.callbacks?.getParentRunId?.();
}

/**
 * A callback is given an empty async context (core's singletons/callbacks.js). A handler's only moment in the run's own
 * is when callbacks/manager.js reads its flags, so two of them become getters. Their order does not matter.
 * Returns a function for each start callback to call, which gives the id of the run that made the call.
 */
export function observeCallers(handler: BaseCallbackHandler): (chain: ChainKind | undefined) => string | undefined {
  // Node 20 tracks promises only once a storage is used (lib/async_hooks.js). Before, `enterWith` is process-wide.
  langChainStorage.getInstance().run({}, () => {});
  // LangChain's background queue would run callbacks late, in another request's context.
  const flags = { ignoreChain: false, awaitHandlers: true };
  let seen: { caller?: string; traced?: boolean } = {};
  // Anyone may read a flag. Only the start of a chain shows that LangChain has just done so.
  let traceReader: ReturnType<typeof prepareNestedCalls>;
  const onRead = (flag: keyof typeof flags, listener: () => void): unknown =>
    Object.defineProperty(handler, flag, {
      enumerable: false,
      get() {
        listener();
        return flags[flag];
      },
      set: (value) => Reflect.set(flags, flag, value),
    });
  onRead('ignoreChain', () => {
    traceReader = prepareNestedCalls();
  });
  onRead('awaitHandlers', () => {
    seen = { caller: callerId(), traced: nestedCallsAreTraced() };
  });
  return (chain) => {
    if (chain) traceReader?.(handler);
    traceReader = undefined;
    const { caller, traced } = seen;
    seen = {};
    if (chain === 'node' && !traced && flags.awaitHandlers)
      changed('may hide calls with their own callbacks, and their costs');
    return caller;
  };
}

/** A graph is known by its `lc_namespace` (pregel/index.js), and a node by its tag and metadata (pregel/algo.js). */
export function chainKind(
  chain: Serialized,
  name: unknown,
  tags: string[] = [],
  metadata: Metadata,
  above?: string,
): ChainKind {
  const isTask = tags.some((tag) => tag.startsWith('graph:step:'));
  const isDescribed = name === metadata?.langgraph_node && nodePath(metadata) && metadata?.langgraph_triggers;
  const isAsKnown = isTask ? isDescribed && (above ?? 'graph') === 'graph' : above !== 'graph';
  if (!isAsKnown) changed('describes graphs and nodes in an unknown way, so steps and state changes may be missing');
  if (isTask && name !== START) return 'node';
  return chain?.id?.[0] === 'langgraph' && chain.id[1] === 'pregel' ? 'graph' : 'chain';
}

/** All that a node starts inherits this same array (pregel/algo.js). */
export const nodePath = (metadata: Metadata): object | undefined =>
  Array.isArray(metadata?.langgraph_path) ? metadata.langgraph_path : undefined;

/** A `Send` is triggered by the `PUSH` of constants.js, and the functional API's entrypoint by `START`. */
export function triggerOf(metadata: Metadata): 'send' | 'entrypoint' | 'edge' {
  const [trigger] = (metadata?.langgraph_triggers ?? []) as string[];
  return trigger === '__pregel_push' ? 'send' : trigger === START ? 'entrypoint' : 'edge';
}

/** An abort is a plain Error in pregel/runner.js and core's utils/signal.js. Reworded, it would show as a failure. */
export const isAbort = ({ name, message }: Record<string, unknown>): boolean =>
  name === 'Error' && /^Abort(ed)?$/.test(String(message));

/** An agent from `createAgent` keeps its compiled graph in `graph`. */
export function compiledOf(runnable: object): Compiled {
  const { name, nodes, outputChannels, lg_is_pregel } = fieldsOf(
    isObject(fieldsOf(runnable).graph) ? fieldsOf(runnable).graph : runnable,
  );
  if (lg_is_pregel && !(nodes && outputChannels))
    changed('hides the nodes or output keys of a graph, so judges and state hashes may be wrong');
  const subgraphsOf = ([key, node]: [string, unknown]) => [key, (fieldsOf(node).subgraphs ?? []) as object[]] as const;
  return {
    name: name as string | undefined,
    nodes: isObject(nodes) ? new Map(Object.entries(nodes).map(subgraphsOf)) : undefined,
    outputKeys: Array.isArray(outputChannels) ? outputChannels : undefined,
  };
}

/** `instanceof` would miss one from a second copy of LangGraph (constants.js). */
export const isSend = (value: unknown): value is Send => isObject(value) && value.lg_name === 'Send';

/** A binding keeps its callbacks in `config` (core's runnables/base.js); a model that copies itself, in `defaultOptions`. */
export function boundCallbacks(runnable: object): RunnableConfig['callbacks'] {
  const { config, defaultOptions } = runnable as Record<string, RunnableConfig | undefined>;
  return (config ?? defaultOptions)?.callbacks;
}

export const copiesItself = (model: object): boolean => 'defaultOptions' in model;

/** What a client was constructed with, in snake case and without its secrets (core's load/serializable.js). */
export const constructorFields = (client: Serialized): Fields => fieldsOf(fieldsOf(client).kwargs);

/** Where a client sends its calls, as each constructor works it out. Undefined for other clients. */
export function baseUrlOf(client: Serialized): unknown {
  const { env } = process;
  const fields = constructorFields(client);
  const configured = fieldsOf(fields.configuration ?? fields.client_options).baseURL ?? fields.base_url;
  switch (client?.id?.at(-1)) {
    case 'ChatOpenAI':
    case 'OpenAI':
      return configured ?? (env.OPENAI_API_BASE || env.OPENAI_BASE_URL || 'https://api.openai.com');
    case 'ChatAnthropic':
      return (
        fields.anthropic_api_url ??
        configured ??
        (env.ANTHROPIC_API_URL || env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com')
      );
    case 'ChatGoogleGenerativeAI':
      return configured ?? 'https://generativelanguage.googleapis.com';
    case 'ChatBedrockConverse': {
      const region = fields.region_name ?? (env.AWS_REGION || env.AWS_DEFAULT_REGION);
      const host = fields.endpoint_host ?? (region && `bedrock-runtime.${region}.amazonaws.com`);
      return host && `https://${host}`;
    }
    default:
      return fields.azure_endpoint ?? configured;
  }
}

const watchedModels = shared('langgraph.models', () => new WeakSet<object>());

/** No callback tells that a model's stream was left early (core's language_models/chat_models.js). */
export function whenModelStreamIsLeft(listener: (runId: string) => void): void {
  const { prototype } = BaseChatModel;
  const open = prototype._streamIterator;
  if (watchedModels.has(prototype)) return;
  watchedModels.add(prototype);
  prototype._streamIterator = function (input, options) {
    const runId = options?.runId ?? newRunId();
    const chunks = open.call(this, input, { ...options, runId });
    const leave = chunks.return.bind(chunks);
    chunks.return = (value) => leave(value).finally(() => listener(runId));
    return chunks;
  };
}
