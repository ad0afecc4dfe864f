import type { BaseMessage } from '@langchain/core/messages';
import type { GenerationChunk } from '@langchain/core/outputs';
import type { RunStatus } from '../../core/events/attributes.js';
import { type Activity, currentActivity, placeHere, type Start } from '../../tracer/recorder/activity.js';
import type { AgentSpan } from '../../tracer/recorder/agent-span.js';
import type { Source } from '../../tracer/recorder/source.js';
import type { Metadata } from './compat.js';
import type { NodeOutput } from './control-flow.js';

/** One LangChain run that is under way. Frames know each other only through the interfaces of this file. */
export interface Frame {
  readonly kind: 'graph' | 'node' | 'chain' | 'model' | 'tool' | 'spanless';
  /** Its span, or the nearest span above if it has none. */
  readonly activity: Activity;
  /** The nearest graph and node, itself included. */
  readonly graph?: GraphRun;
  readonly node?: NodeRun;
  /** Set inside a tool. */
  readonly toolName?: string;
  end(output: unknown, extra?: Record<string, unknown>): void;
  fail(error: unknown): void;
  /** A model's stream has given a chunk, which some clients do not show. */
  streamed?(chunk?: GenerationChunk): void;
}

export interface GraphRun extends Frame {
  readonly activity: AgentSpan;
  readonly name: string;
  readonly output: unknown;
  readonly running: Set<NodeRun>;
  status: RunStatus;
  watchers: readonly Watcher[];
  /** `stream` ends with more keys than `invoke`. These are the ones that both have. */
  outputKeys?: readonly string[];
  lastReply?: BaseMessage;
  configured?: boolean;
  resumed(): void;
  routed(view: unknown): void;
  nodeStarts(name: string, input: unknown, metadata: Metadata): void;
  nodeSucceeded(node: NodeRun, result: NodeOutput): void;
  nodeFailed(node: NodeRun): void;
}

export interface NodeRun extends Frame {
  readonly name: string;
  readonly input: unknown;
  /** The messages that the node was given. */
  readonly history: readonly unknown[];
  lastReply?: BaseMessage;
  ranTool?: boolean;
  ranGraph?: boolean;
  handedOff?: boolean;
  /** The last graph that the node ran itself, and not through a tool. */
  subgraph?: GraphRun;
  /** An update's messages without the history, which a subgraph returns whole. */
  added(update: unknown): readonly unknown[];
  close(status?: RunStatus): void;
}

/** Hears of one run's nodes, at any depth, whichever handler traces them. */
export interface Watcher {
  nodeSucceeded(node: NodeRun, result: NodeOutput): void;
  toolHandedOff(callId: string): void;
}

/** What every start callback tells. */
export interface RunStart {
  source: Source;
  parent: Frame | undefined;
  name: string;
  metadata: Metadata;
}

/** Puts a span under its LangChain parent, or under a span that the application has opened inside that. */
export function startOf({ parent, metadata }: RunStart, isAgent = false): Start {
  const above = parent?.activity;
  const ambient = currentActivity();
  const inner = ambient && above && ambient.run === above.run && ambient.openedAt > above.openedAt;
  const threadId = metadata?.thread_id;
  return {
    placement: placeHere(isAgent, inner ? ambient : (above ?? ambient)),
    conversationId: typeof threadId === 'string' || typeof threadId === 'number' ? String(threadId) : undefined,
  };
}
