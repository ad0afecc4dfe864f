import { mergeConfigs, type RunnableConfig } from '@langchain/core/runnables';
import { START } from '@langchain/langgraph';
import {
  checkContext,
  type EvalRequest,
  evalRequest,
  type GraphRunner,
  type RunnerResult,
} from '../../evals/runner.js';
import { type Answer, answerOf, finalText, promptOf } from './answers.js';
import { type Compiled, compiledOf } from './compat.js';
import type { NodeOutput } from './control-flow.js';
import type { GraphRun, NodeRun, Watcher } from './frame.js';
import { UNNAMED_GRAPH } from './graph-frame.js';
import { BoundHandler } from './instrument.js';
import { isMessage } from './json-form.js';
import { messageLikesOf } from './messages.js';
import { withNestedCallsTraced } from './wrapped-methods.js';

interface Invocable {
  invoke(input: never, options?: never): Promise<unknown>;
}

type RunnerOf<Graph extends Invocable> = GraphRunner<
  Parameters<Graph['invoke']>[0],
  Parameters<Graph['invoke']>[1],
  Awaited<ReturnType<Graph['invoke']>>
>;

/** Runs a compiled graph or an agent for `ManagedAgentGraph`, and traces it once, instrumented or not. */
export function langGraphRunner<Graph extends Invocable>(graph: Graph): RunnerOf<Graph> {
  if (typeof graph?.invoke !== 'function') {
    throw new TypeError('langGraphRunner needs a compiled graph or an agent; call compile() first');
  }
  const compiled = compiledOf(graph);
  // A graph's own name stands for its whole run, unless a node has that name too.
  const { name = UNNAMED_GRAPH, nodes } = compiled;
  const graphKey = name === UNNAMED_GRAPH || nodes?.has(name) ? undefined : name;
  return {
    nodeKeys: () => nodes && [...nodeKeysOf(compiled), ...(graphKey ? [graphKey] : [])],
    async run(input, options, context = {}) {
      checkContext('langGraphRunner', context);
      const { tracerProvider, isJudged } = context;
      const collector = new Collector(isJudged, graphKey);
      const handler = new BoundHandler(graph, { tracerProvider }, (frame) => collector.watch(frame));
      const given = options as RunnableConfig | undefined;
      const { callbacks } = mergeConfigs({ callbacks: given?.callbacks }, { callbacks: [handler] });
      const raw = await withNestedCallsTraced(handler, () =>
        graph.invoke(input as never, { ...given, callbacks } as never),
      );
      return { ...collector.result(input), raw: raw as Awaited<ReturnType<Graph['invoke']>> };
    },
  };
}

function nodeKeysOf({ nodes }: Compiled): string[] {
  return [...(nodes ?? [])]
    .filter(([name]) => name !== START)
    .flatMap(([name, subgraphs]) => [
      name,
      ...subgraphs.flatMap((subgraph) => nodeKeysOf(compiledOf(subgraph))).map((inner) => `${name}/${inner}`),
    ]);
}

/** Gathers one run's answers. Which tool calls were handoffs is known only later, so requests are made at the end. */
class Collector implements Watcher {
  readonly #isJudged: ((nodeKey: string) => boolean) | undefined;
  readonly #graphKey: string | undefined;
  readonly #answers: { nodeKey: string; node: NodeRun; answer: Answer }[] = [];
  readonly #handoffCalls = new Set<string | undefined>();
  #root: GraphRun | undefined;
  #last: { node: NodeRun; updates: unknown[] } | undefined;

  constructor(isJudged: ((nodeKey: string) => boolean) | undefined, graphKey: string | undefined) {
    this.#isJudged = isJudged;
    this.#graphKey = graphKey;
  }

  watch(graph: GraphRun): void {
    if (this.#root) return;
    this.#root = graph;
    graph.watchers = [...graph.watchers, this];
  }

  nodeSucceeded(node: NodeRun, { updates }: NodeOutput): void {
    const outermost = node.graph === this.#root;
    if (outermost && updates.length > 0) this.#last = { node, updates };
    const nodeKey = this.#keyOf(node);
    const answer = (this.#isJudged?.(nodeKey) ?? outermost) && answerOf(node, updates);
    if (answer) this.#answers.push({ nodeKey, node, answer });
  }

  toolHandedOff(callId: string): void {
    this.#handoffCalls.add(callId);
  }

  result(input: unknown): Omit<RunnerResult<never>, 'raw'> {
    const isHandoff = ({ id, name }: Answer['calls'][number]): boolean =>
      this.#handoffCalls.has(id) || /^transfer_(back_)?to_/.test(name);
    const evalRequests: EvalRequest[] = this.#answers
      .filter(({ answer }) => answer.calls.every(isHandoff))
      .map(({ nodeKey, node, answer }) =>
        evalRequest(speakerOf(node, answer).activity, {
          nodeKey,
          input: promptOf(node.history, node.input, isHandoff),
          output: answer.text,
        }),
      );
    const status = this.#root?.status ?? 'succeeded';
    if (status !== 'succeeded') return { output: '', status, evalRequests };
    const last = this.#last;
    const output =
      finalText(messageLikesOf(this.#root?.output)) ?? (last && answerOf(last.node, last.updates))?.text ?? '';
    const nodeKey = this.#graphKey;
    if (nodeKey && this.#isJudged?.(nodeKey)) {
      // A resumed run's input is a command, and the question is in the thread.
      const given = messageLikesOf(input);
      const asked =
        given.length > 0
          ? given
          : messageLikesOf(this.#root?.output).filter((item) => isMessage(item) && item.type === 'human');
      evalRequests.push(
        evalRequest(this.#root?.activity, { nodeKey, input: promptOf(asked, input, isHandoff), output }),
      );
    }
    return { output, status, evalRequests };
  }

  #keyOf({ graph, name }: NodeRun): string {
    return graph === this.#root || !graph?.node ? name : `${this.#keyOf(graph.node)}/${name}`;
  }
}

/** A node that is an agent, or passes on an agent's answer unchanged, is judged as that agent. */
function speakerOf(node: NodeRun, { text }: Answer): NodeRun | GraphRun {
  const { subgraph } = node;
  return subgraph && (subgraph.name === node.name || subgraph.lastReply?.text === text) ? subgraph : node;
}
