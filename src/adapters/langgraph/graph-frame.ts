import type { BaseMessage } from '@langchain/core/messages';
import type { SpanContext } from '@opentelemetry/api';
import type { RunStatus } from '../../core/events/attributes.js';
import { isObject } from '../../core/json/json.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { recordHandoff } from '../../tracer/recorder/handoff.js';
import { recordStateChange, setStateChange } from '../../tracer/recorder/state-change.js';
import { type Metadata, triggerOf } from './compat.js';
import { endingOf, type NodeOutput, parentCommandOf, readOutput } from './control-flow.js';
import { recordInput, recordOutput } from './conversation.js';
import { type GraphRun, type NodeRun, type RunStart, startOf, type Watcher } from './frame.js';
import { jsonForm } from './json-form.js';
import { unwrap } from './messages.js';
import { rememberPause, takePause } from './paused-runs.js';
import { StateLog } from './state-log.js';

interface Transfer {
  from: string;
  to: string;
}

export const UNNAMED_GRAPH = 'LangGraph';
// Going to one of these continues an agent's own loop.
const LOOP_NODE = /^(tools|model_request)$|\.(before|after)_(agent|model)$/;

/** One run of a graph or subgraph: an agent, with the state and handoffs between its steps. */
export class GraphFrame implements GraphRun {
  readonly kind = 'graph';
  readonly activity: AgentSpan;
  readonly graph = this;
  readonly node: NodeRun | undefined;
  readonly name: string;
  watchers: readonly Watcher[];
  outputKeys: readonly string[] | undefined;
  status: RunStatus = 'succeeded';
  output: unknown;
  lastReply: BaseMessage | undefined;
  readonly running = new Set<NodeRun>();
  // Undefined for the functional API, which has no state.
  #state: StateLog | undefined = new StateLog();
  #pause: SpanContext | undefined;
  #step: unknown;
  #stepNodes: string[] = [];
  #previousNodes: string[] = [];
  #stateSeen = false;
  // A step's effect shows only when the next starts. Its last node stays open to carry the change, which saves a span.
  #lastNode: NodeRun | undefined;
  // An abort reaches a node as any error at all, and only the graph's end tells it from a failure.
  #failed: NodeRun[] = [];
  #transfers: Transfer[] = [];
  // The state that a conditional edge saw, for a next step whose nodes get only a Send's payload.
  #routed: { view: unknown } | undefined;

  constructor(start: RunStart, input: unknown, runId: string) {
    const { parent, source } = start;
    this.node = parent?.node;
    this.watchers = parent?.graph?.watchers ?? [];
    const caller = parent?.activity.kind === 'step' ? parent.node?.name : parent?.toolName;
    this.name = start.name === UNNAMED_GRAPH ? (caller ?? start.name) : start.name;
    const { placement, conversationId } = startOf(start, true);
    this.activity = new AgentSpan(source, { placement, conversationId, name: this.name, sourceRunId: runId });
    this.activity.onInterrupt(() => this.#recordPending());
    if (this.node) this.node.ranGraph = true;
    else this.#pause = takePause(this.activity);
    if (this.node && parent?.activity === this.node.activity) this.node.subgraph = this;
    recordInput(this.activity, input);
  }

  nodeStarts(name: string, input: unknown, metadata: Metadata): void {
    const trigger = triggerOf(metadata);
    const getsState = trigger !== 'send';
    if (trigger === 'entrypoint') this.#state = undefined;
    if (metadata?.langgraph_step !== this.#step) {
      const routed = this.#stepNodes.length <= 1 ? this.#routed : undefined;
      this.#step = metadata?.langgraph_step;
      this.#previousNodes = this.#stepNodes;
      this.#stepNodes = [];
      this.#stateSeen = false;
      this.#routed = undefined;
      if (getsState || routed) this.#see(getsState ? input : routed?.view);
      this.#closeNodes();
    } else if (getsState && !this.#stateSeen && !this.#lastNode) this.#see(input);
    // A retry is no second node of its step.
    const retried = this.#failed.findIndex((node) => node.name === name);
    if (retried < 0) this.#stepNodes.push(name);
    else this.#failed.splice(retried, 1)[0]?.close();

    const index = this.#transfers.findIndex(({ to }) => to === name);
    if (index >= 0) this.#handOff(this.#transfers.splice(index, 1)[0] as Transfer, input);
  }

  resumed(): void {
    if (this.#pause) this.activity.span.addLink({ context: this.#pause });
    this.#pause = undefined;
  }

  routed(view: unknown): void {
    this.#routed = { view };
  }

  nodeSucceeded(node: NodeRun, result: NodeOutput): void {
    // A node that only runs tools acts for the node that asked for them.
    const actsForCaller = node.ranTool && !node.lastReply && !node.ranGraph && this.#previousNodes.length === 1;
    const from = actsForCaller ? (this.#previousNodes[0] as string) : node.name;
    for (const to of result.targets) {
      if (to === from || to === node.name || LOOP_NODE.test(to)) continue;
      this.#transfers.push({ from, to });
      node.handedOff = true;
    }
    this.#state?.wrote(node.name, result.updates);
    this.#lastNode?.close();
    this.#lastNode = node;
    for (const watcher of this.watchers) watcher.nodeSucceeded(node, result);
    if (!this.#state || this.activity.ended) this.#closeNodes();
  }

  nodeFailed(node: NodeRun): void {
    this.#failed.push(node);
    if (this.activity.ended) this.#closeNodes();
  }

  end(output: unknown): void {
    const { outputKeys } = this;
    const shown =
      outputKeys && isObject(output) ? Object.fromEntries(outputKeys.map((key) => [key, output[key]])) : output;
    this.output = shown;
    try {
      if (this.#stateSeen || this.#lastNode) this.#see(shown);
      recordOutput(this.activity, this.#state ? shown : unwrap(shown, 'output'));
    } finally {
      this.#close({ status: this.status }, shown);
    }
  }

  fail(error: unknown): void {
    const command = parentCommandOf(error);
    // With no graph above it to obey, the command reaches the caller as an error.
    const ending: Ending = command && !command.graph ? { error } : endingOf(error);
    if (command?.graph) {
      recordOutput(this.activity, this.lastReply);
      const { targets, updates } = readOutput(command);
      // The graph above is not traced, so this is the last that is heard of the transfer.
      if (!this.node) for (const to of targets) this.#handOff({ from: this.name, to }, updates[0]);
    }
    this.#close(ending);
  }

  #close(ending: Ending, state?: unknown): void {
    this.status = ending.status ?? (ending.error ? 'failed' : 'succeeded');
    if (this.status === 'paused' && !this.node) rememberPause(this.activity);
    if (ending.status === 'cancelled') for (const node of this.#failed.splice(0)) node.close('cancelled');
    // The graph will not wait for these, and drops what they return.
    for (const node of this.running) node.close('cancelled');
    this.#recordPending(state);
    this.activity.end(ending);
    // LangGraph keeps its nodes' paths, and so their frames, well past the run.
    this.#state = undefined;
  }

  #recordPending(state?: unknown): void {
    this.#closeNodes();
    for (const transfer of this.#transfers.splice(0)) this.#handOff(transfer, state);
  }

  #see(view: unknown): void {
    this.#stateSeen = true;
    const change = this.#state?.see(view);
    if (!change) return;
    if (this.#lastNode && !this.#lastNode.activity.ended) setStateChange(this.#lastNode.activity, change);
    else recordStateChange(this.activity, change);
  }

  #closeNodes(): void {
    for (const node of this.#failed.splice(0)) node.close();
    this.#lastNode?.close();
    this.#lastNode = undefined;
  }

  #handOff(transfer: Transfer, context: unknown): void {
    if (context === undefined) recordHandoff(this.activity, transfer, 'route');
    else recordHandoff(this.activity, { ...transfer, context: jsonForm(context) });
  }
}
