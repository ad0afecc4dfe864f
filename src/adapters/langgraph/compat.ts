// What LangChain does not publish. Paths are under dist/ in @langchain/core 1.5.1 and @langchain/langgraph 1.7.5.
import type { BaseCallbackHandler } from '@langchain/core/callbacks/base';
import type { Serialized } from '@langchain/core/load/serializable';
import { AsyncLocalStorageProviderSingleton as langChainStorage } from '@langchain/core/singletons';
import { START } from '@langchain/langgraph';
import { reportToAll } from '../../tracer/runtime/problems.js';
import { nestedCallsAreTraced, traceNestedCalls } from './nested-calls.js';

export type Metadata = Record<string, unknown> | undefined;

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
export function observeCallers(handler: BaseCallbackHandler): (isNode: boolean) => string | undefined {
  // Node 20 tracks promises only once a storage is used (lib/async_hooks.js). Before, `enterWith` is process-wide.
  langChainStorage.getInstance().run({}, () => {});
  // LangChain's background queue would run callbacks late, in another request's context.
  const flags = { ignoreChain: false, awaitHandlers: true };
  let seen: { caller?: string; traced?: boolean } = {};
  const onRead = (flag: keyof typeof flags, listener: () => void): unknown =>
    Object.defineProperty(handler, flag, {
      enumerable: false,
      get() {
        listener();
        return flags[flag];
      },
      set: (value) => Reflect.set(flags, flag, value),
    });
  onRead('ignoreChain', () => traceNestedCalls(handler));
  onRead('awaitHandlers', () => {
    seen = { caller: callerId(), traced: nestedCallsAreTraced() };
  });
  return (isNode) => {
    const { caller, traced } = seen;
    seen = {};
    if (isNode && !traced && flags.awaitHandlers) changed('may hide calls with their own callbacks, and their costs');
    return caller;
  };
}

/** A graph is known by its `lc_namespace` (pregel/index.js), and a node by its tag and metadata (pregel/algo.js). */
export function chainKind(chain: Serialized, name: unknown, tags: string[] = [], metadata: Metadata, above?: string) {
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
