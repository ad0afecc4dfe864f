import type { Message } from '@ag-ui/client';
import type { Json } from '../../core/json/json.js';
import type { Activity, Placement, SpanOwner } from '../../tracer/recorder/activity.js';
import type { Source } from '../../tracer/recorder/source.js';
import { recordStateChange } from '../../tracer/recorder/state-change.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { guarded } from '../../tracer/runtime/problems.js';
import type { AgentLink } from './agent-link.js';
import { StateBus } from './state/state-bus.js';
import { StateHistory } from './state/state-history.js';
import { recordFor, type ThreadKey } from './thread-key.js';

/** Where a run was recorded, in the form that `recordEvaluation` takes. */
export interface RunTraceIds {
  traceId: string;
  spanId: string;
  orgId?: string;
}

const MAX_REMEMBERED_RUNS = 1000;
// Span times are whole microseconds; two of them survive rounding.
const TICK_MILLIS = 0.002;
// Not kept on the thread, so that one closed and opened again still sorts after its earlier self.
let lastCommitMillis = 0;

/** Disposing a thread's bus closes the thread, or the runtime would go on handing out a dead one. */
class ThreadBus extends StateBus<Json> {
  readonly #onDispose: () => void;

  constructor(onDispose: () => void) {
    super();
    this.#onDispose = onDispose;
  }

  override dispose(): void {
    super.dispose();
    this.#onDispose();
  }
}

/** One conversation: its bus, the record of its commits, its runs and the agents that follow it. */
export class Thread {
  readonly key: Readonly<ThreadKey>;
  readonly source: Source;
  readonly bus: StateBus<Json>;
  readonly links = new Set<AgentLink>();
  /** The open run spans, oldest first. */
  readonly runs: Activity[] = [];
  /** Seeded messages, kept for agents that join before the next run. */
  seededMessages: Message[] | undefined;
  written = false;
  closed = false;
  readonly #history = new StateHistory();
  readonly #traces = new Map<string, RunTraceIds>();

  constructor(key: Readonly<ThreadKey>, source: Source, onClose: () => void) {
    this.key = key;
    this.source = source;
    this.bus = new ThreadBus(() => {
      if (this.closed) return;
      this.closed = true;
      for (const link of this.links) link.leave();
      onClose();
    });
    this.bus.addObserver((tag, snapshot) => {
      this.written = true;
      guarded('A state commit', () => this.#record(tag, snapshot as Json));
      for (const link of this.links) link.pullState();
    });
  }

  traceOf(runId: string): RunTraceIds | undefined {
    return this.#traces.get(runId);
  }

  rememberRun(runId: string, { span, run }: Activity): void {
    if (!span.isRecording()) return;
    const { traceId, spanId } = span.spanContext();
    this.#traces.set(runId, Object.freeze({ traceId, spanId, orgId: run.orgId }));
    if (this.#traces.size > MAX_REMEMBERED_RUNS) this.#traces.delete(this.#traces.keys().next().value as string);
  }

  #record(tag: string | undefined, snapshot: Json): void {
    const hashes = this.#history.advance(snapshot);
    if (!hashes) return;
    const startMillis = Math.max(nowMillis(), lastCommitMillis + TICK_MILLIS);
    lastCommitMillis = startMillis;
    const { threadId: conversationId, scope } = this.key;
    const { beforeHash, afterHash, capturePatch } = hashes;
    // Spelled out, since adding fields to a spread object would cost Node 20 a tenth of the commit.
    const record = (owner: SpanOwner, placement?: Placement): unknown =>
      recordStateChange(owner, {
        beforeHash,
        afterHash,
        capturePatch,
        tag,
        scope,
        conversationId,
        startMillis,
        placement,
      });
    const run = this.runs.at(-1);
    if (run) record(run);
    else recordFor(this.key, false, (placement) => record(this.source, placement));
  }
}
