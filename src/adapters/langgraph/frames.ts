import { AsyncLocalStorageProviderSingleton } from '@langchain/core/singletons';
import QuickLRU from 'quick-lru';
import type { Activity } from '../../tracer/recorder/activity.js';
import { shared } from '../../tracer/runtime/globals.js';
import { renewed, sideTable } from '../../tracer/runtime/short-lived.js';
import type { GraphFrame } from './graph-frame.js';
import type { NodeFrame } from './node-frame.js';

export type Metadata = Record<string, unknown> | undefined;

/** One LangChain run that is under way. */
export interface Frame {
  readonly kind: 'graph' | 'node' | 'chain' | 'model' | 'tool' | 'plumbing';
  /** Its span, or for plumbing the nearest span above. */
  readonly activity: Activity;
  /** The nearest graph and node, itself included. */
  readonly graph: GraphFrame | undefined;
  readonly node: NodeFrame | undefined;
  /** The runs that have this frame's span as theirs. */
  readonly runIds: string[];
  /** Set inside a tool. */
  readonly toolName?: string;
  end(output: unknown, extra?: Record<string, unknown>): void;
  fail(error: unknown): void;
}

/** The id of the LangChain run that the calling code is in. */
export function callerId(config = AsyncLocalStorageProviderSingleton.getRunnableConfig()): string | undefined {
  return config?.callbacks?.getParentRunId?.();
}

const MAX_EVICTED_FRAMES = 500;

/** The runs under way. All handlers share them, so a run that several handlers hear of is traced once. */
class Frames {
  #open = new Map<string, Frame>();
  // Runs whose span was ended for them. They may yet call back, with usage or with more work.
  readonly #evicted = new QuickLRU<string, Frame>({ maxSize: MAX_EVICTED_FRAMES });
  // All that a node starts inherits its path array, so the node can be found for as long as any such work lives.
  readonly #nodesByPath = sideTable<object, Frame>();

  get(runId: string | undefined): Frame | undefined {
    return runId === undefined ? undefined : (this.#open.get(runId) ?? this.#evicted.peek(runId));
  }

  /** The run with this id, or else the node that the metadata came from, even if that has ended. */
  nearest(runId: string | undefined, metadata: Metadata): Frame | undefined {
    const path = metadata?.langgraph_path;
    return this.get(runId) ?? (Array.isArray(path) ? this.#nodesByPath.get(path) : undefined);
  }

  add(runId: string, frame: Frame, metadata: Metadata): void {
    const { activity, runIds } = frame;
    const path = metadata?.langgraph_path;
    if (frame.kind === 'node' && Array.isArray(path)) this.#nodesByPath.set(path, frame);
    if (activity.ended) {
      this.#evicted.set(runId, frame);
      return;
    }
    this.#open.set(runId, frame);
    if (runIds.push(runId) === 1) activity.onEnd(() => this.#evict(runIds));
  }

  /** Gives the frame to the first caller only. */
  take(runId: string): Frame | undefined {
    const frame = this.get(runId);
    if (frame && !this.#open.delete(runId)) this.#evicted.delete(runId);
    this.#open = renewed(this.#open);
    return frame;
  }

  /** The span of the node or tool that the calling code runs in. */
  readonly findActivity = (): Activity | undefined => {
    const config = AsyncLocalStorageProviderSingleton.getRunnableConfig();
    return config && this.nearest(callerId(config), config.metadata)?.activity;
  };

  #evict(runIds: string[]): void {
    for (const runId of runIds) {
      const frame = this.#open.get(runId);
      if (frame && this.#open.delete(runId)) this.#evicted.set(runId, frame);
    }
  }
}

export const frames = shared('langgraph.frames', () => new Frames());
