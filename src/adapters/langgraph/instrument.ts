import { mergeConfigs, type RunnableConfig } from '@langchain/core/runnables';
import { checkOptions } from '../../core/options.js';
import { ADAPTER_OPTIONS, type AdapterOptions } from '../../tracer/recorder/source.js';
import { shared } from '../../tracer/runtime/globals.js';
import { boundCallbacks, compiledOf, copiesItself } from './compat.js';
import type { GraphRun } from './frame.js';
import { LangGraphHandler } from './handler.js';
import { frames } from './open-frames.js';
import { wrapMethods } from './wrapped-methods.js';

interface Configurable {
  withConfig(config: never): unknown;
}

const instrumented = shared('langgraph.instrumented', () => new WeakSet<object>());

/** A handler that knows which graph it is on. */
export class BoundHandler extends LangGraphHandler {
  private readonly outputKeys: string[] | undefined;
  private readonly onGraph: ((graph: GraphRun) => void) | undefined;

  constructor(graph: object, options?: AdapterOptions, onGraph?: (graph: GraphRun) => void) {
    super(options);
    this.outputKeys = compiledOf(graph).outputKeys;
    this.onGraph = onGraph;
  }

  override handleChainStart(...args: Parameters<LangGraphHandler['handleChainStart']>): void {
    super.handleChainStart(...args);
    const [, , runId, parentId] = args;
    const frame = frames.get(runId);
    if (frame?.kind !== 'graph' || !frame.graph) return;
    if (parentId === undefined) frame.graph.outputKeys = this.outputKeys;
    this.onGraph?.(frame.graph);
  }
}

/** Returns a traced copy of a compiled graph, an agent or any runnable. The original stays untraced. */
export function instrumentLangGraph<Graph extends Configurable>(graph: Graph, options: AdapterOptions = {}): Graph {
  if (typeof graph?.withConfig !== 'function') {
    throw new TypeError('instrumentLangGraph needs a compiled graph, an agent or a runnable; call compile() first');
  }
  checkOptions('instrumentLangGraph', options, ADAPTER_OPTIONS);
  if (instrumented.has(graph)) return graph;
  const handler = new BoundHandler(graph, options);
  const isGraph = !!compiledOf(graph).nodes;
  const traced = isGraph ? copyGraph(graph, handler) : copyRunnable(graph, handler);
  wrapMethods(traced, handler, isGraph);
  instrumented.add(traced);
  return traced as Graph;
}

function copyGraph(graph: Configurable, handler: BoundHandler): object {
  const traced = graph.withConfig({ callbacks: [handler] } as never) as object;
  // An agent's copy is built from its first options, and forgets what was assigned since (langchain 1.6.7, ReactAgent.js).
  for (const key of ['checkpointer', 'store']) {
    const value = Reflect.get(graph, key);
    if (value !== undefined) Reflect.set(traced, key, value);
  }
  return traced;
}

/** Unlike a graph's, a runnable's `withConfig` replaces the callbacks that are bound to it (core's runnables/base.js). */
function copyRunnable(runnable: Configurable, handler: BoundHandler): object {
  const { callbacks } = mergeConfigs({ callbacks: boundCallbacks(runnable) }, { callbacks: [handler] });
  const traced = runnable.withConfig({ callbacks } as never) as RunnableConfig;
  // Some models copy themselves, and let a call's list replace the bound one. A model's own list always applies.
  if (copiesItself(traced)) {
    traced.callbacks = mergeConfigs({ callbacks: traced.callbacks }, { callbacks: [handler] }).callbacks;
  }
  return traced;
}
