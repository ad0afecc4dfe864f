import { AsyncLocalStorageProviderSingleton } from '@langchain/core/singletons';
import QuickLRU from 'quick-lru';
import type { Activity } from '../../tracer/recorder/activity.js';
import { shared } from '../../tracer/runtime/globals.js';
import { renewed, sideTable } from '../../tracer/runtime/short-lived.js';
import { callerId, type Metadata, nodePath } from './compat.js';
import type { Frame } from './frame.js';

const MAX_EVICTED_FRAMES = 500;

/** The runs under way. All handlers share them, so a run that several handlers hear of is traced once. */
class OpenFrames {
  #open = new Map<string, Frame>();
  // Runs whose span was ended for them. They may yet call back, with usage or with more work.
  readonly #evicted = new QuickLRU<string, Frame>({ maxSize: MAX_EVICTED_FRAMES });
  // A node can be found for as long as any work that it started lives.
  readonly #nodesByPath = sideTable<object, Frame>();
  readonly #runIdsBySpan = sideTable<Activity, string[]>();

  get(runId: string | undefined): Frame | undefined {
    return runId === undefined ? undefined : (this.#open.get(runId) ?? this.#evicted.peek(runId));
  }

  /** The run with this id, or else the node that the metadata came from, even if that has ended. */
  nearest(runId: string | undefined, metadata: Metadata): Frame | undefined {
    const path = nodePath(metadata);
    return this.get(runId) ?? (path && this.#nodesByPath.get(path));
  }

  add(runId: string, frame: Frame, metadata: Metadata): void {
    const { activity } = frame;
    const path = nodePath(metadata);
    if (frame.kind === 'node' && path) this.#nodesByPath.set(path, frame);
    if (activity.ended) {
      this.#evicted.set(runId, frame);
      return;
    }
    this.#open.set(runId, frame);
    const runIds = this.#runIdsBySpan.get(activity) ?? [];
    this.#runIdsBySpan.set(activity, runIds);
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

export const frames = shared('langgraph.frames', () => new OpenFrames());
