import type { RunnableConfig } from '@langchain/core/runnables';
import { isObject } from '../../events/json.js';
import { shared } from '../../events/shared.js';
import type { AdapterOptions } from '../../record/source.js';
import { frames } from './frames.js';
import type { GraphFrame } from './graph-frame.js';
import { LangGraphHandler } from './handler.js';

/** The parts of a compiled graph that are read. An agent from `createAgent` keeps its own in `graph`. */
export interface Compiled {
  name?: string;
  nodes?: Record<string, { subgraphs?: Compiled[] }>;
  outputChannels?: string | string[];
}

const instrumented = shared('langgraph.instrumented', () => new WeakSet<object>());

export function compiledOf(graph: object): Compiled {
  return 'graph' in graph && isObject(graph.graph) ? graph.graph : graph;
}

/** A handler that knows which graph it is on. */
export class BoundHandler extends LangGraphHandler {
  readonly #outputKeys: string[] | undefined;
  readonly #onGraph: ((graph: GraphFrame) => void) | undefined;

  constructor(graph: object, options?: AdapterOptions, onGraph?: (graph: GraphFrame) => void) {
    super(options);
    const { outputChannels } = compiledOf(graph);
    this.#outputKeys = Array.isArray(outputChannels) ? outputChannels : undefined;
    this.#onGraph = onGraph;
  }

  override handleChainStart(...args: Parameters<LangGraphHandler['handleChainStart']>): void {
    super.handleChainStart(...args);
    const [, , runId, parentId] = args;
    const frame = frames.get(runId);
    if (frame?.kind !== 'graph' || !frame.graph) return;
    if (parentId === undefined) frame.graph.outputKeys = this.#outputKeys;
    this.#onGraph?.(frame.graph);
  }
}

/** Returns a traced copy of a compiled graph, an agent or any runnable. The original stays untraced. */
export function instrumentLangGraph<Graph extends { withConfig(config: never): unknown }>(
  graph: Graph,
  options?: AdapterOptions,
): Graph {
  if (typeof graph?.withConfig !== 'function') {
    throw new TypeError('instrumentLangGraph needs a compiled graph, an agent or a runnable; call compile() first');
  }
  if (instrumented.has(graph)) return graph;
  const config: RunnableConfig = { callbacks: [new BoundHandler(graph, options)] };
  const traced = graph.withConfig(config as never) as Graph;
  // An agent's copy is built from its first options, and forgets what was assigned since.
  for (const key of ['checkpointer', 'store']) {
    const value = Reflect.get(graph, key);
    if (value !== undefined) Reflect.set(traced, key, value);
  }
  instrumented.add(traced);
  return traced;
}
