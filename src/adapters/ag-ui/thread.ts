import type { Message } from '@ag-ui/client';
import QuickLRU from 'quick-lru';
import type { Json } from '../../core/json/json.js';
import type { Activity, Placement, SpanOwner } from '../../tracer/recorder/activity.js';
import type { Source } from '../../tracer/recorder/source.js';
import { recordStateChange } from '../../tracer/recorder/state-change.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { StateBus } from './state/state-bus.js';
import { StateHistory } from './state/state-history.js';
import { recordFor, type ThreadKey } from './thread-key.js';

/** Where a run was recorded, in the form that `recordEvaluation` takes. */
export interface RunTraceIds {
  traceId: string;
  spanId: string;
  orgId?: string;
}

/** What a thread needs of an agent that follows it. */
export interface ThreadLink {
  readonly agent: { threadId: string };
  seedMessages(seed: Message[]): void;
  pullState(): void;
  leave(): void;
  /** Undoes the attachment that made this link. */
  detach(): void;
}

// Span times are whole microseconds; two of them survive rounding.
const TICK_MILLIS = 0.002;
// Not kept on the thread, so that one closed and opened again still sorts after its earlier self.
let lastCommitMillis = 0;

/** One conversation: its bus, the record of its commits, its runs and the agents that follow it. */
export class Thread {
  readonly key: Readonly<ThreadKey>;
  readonly source: Source;
  readonly bus = new StateBus<Json>();
  readonly links = new Set<ThreadLink>();
  /** The open run spans, oldest first. */
  readonly runs: Activity[] = [];
  /** Seeded messages, kept for agents that join before the next run. */
  seededMessages: Message[] | undefined;
  written = false;
  closed = false;
  readonly #history = new StateHistory();
  readonly #traces = new QuickLRU<string, RunTraceIds>({ maxSize: 1000 });

  constructor(key: Readonly<ThreadKey>, source: Source, onClose: () => void) {
    this.key = key;
    this.source = source;
    // Disposing the bus closes the thread, or the runtime would go on handing out a dead one.
    this.bus.dispose = () => {
      if (this.closed) return;
      StateBus.prototype.dispose.call(this.bus);
      this.closed = true;
      for (const link of this.links) link.leave();
      onClose();
    };
    this.bus.addObserver((tag, snapshot) => {
      this.written = true;
      guarded('A state commit', () => this.#record(tag, snapshot as Json));
      for (const link of this.links) link.pullState();
    });
  }

  traceOf(runId: string): RunTraceIds | undefined {
    return this.#traces.peek(runId);
  }

  rememberRun(runId: string, { span, run }: Activity): void {
    if (!span.isRecording()) return;
    const { traceId, spanId } = span.spanContext();
    this.#traces.set(runId, Object.freeze({ traceId, spanId, orgId: run.orgId }));
  }

  #record(tag: string | undefined, snapshot: Json): void {
    const describe = this.#history.advance(snapshot);
    if (!describe) return;
    const startMillis = Math.max(nowMillis(), lastCommitMillis + TICK_MILLIS);
    lastCommitMillis = startMillis;
    const { threadId: conversationId, scope } = this.key;
    const record = (owner: SpanOwner, placement?: Placement): unknown =>
      recordStateChange(owner, {
        describe,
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
