import type { AbstractAgent, AGUIEvent, AgentStateMutation, HttpAgent, RunAgentInput } from '@ag-ui/client';
import jsonPatch, { type Operation } from 'fast-json-patch';
import type { Json } from '../../core/json/json.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import { shared } from '../../tracer/runtime/globals.js';
import type { AgentLink } from './agent-link.js';
import { type RunStart, RunTrace } from './run-trace.js';
import { freezeLike } from './state/freeze.js';
import type { Thread } from './thread.js';

export interface StreamStart extends RunStart {
  agent: AbstractAgent;
  /** Whether it comes from `connectAgent`, which may hold no run or replay old ones. */
  connects: boolean;
  /** Holds the stream while a run of it is open. */
  live: Set<Stream>;
}

// Two runtimes may observe one agent, but its runs are billed once.
const tracedInputs = shared('ag-ui.inputs', () => new WeakSet<object>());

/** The answer to one `runAgent` or `connectAgent` call. It may hold several runs. */
export class Stream {
  readonly agent: AbstractAgent;
  readonly input: RunAgentInput;
  readonly thread: Thread;
  cancelled = false;
  readonly #start: StreamStart;
  readonly #traced: boolean;
  readonly #signal: AbortSignal | undefined;
  /** Undefined between runs. */
  #run: RunTrace | undefined;
  /** The tag that the event being applied gives to a commit. */
  #tag: string | undefined;
  /** The snapshot that equals the copy of the state to which the client applies this stream's deltas. */
  #known: unknown;
  #caughtUp = false;
  /** The delta being applied, and the snapshot to which the client applies it. */
  #pending: { delta: unknown; base: unknown } | undefined;

  constructor(start: StreamStart) {
    this.#start = start;
    ({ agent: this.agent, input: this.input, thread: this.thread } = start);
    this.#signal = start.connects ? undefined : (this.agent as HttpAgent).abortController?.signal;
    this.#known = this.thread.bus.agentState;
    this.#traced = !tracedInputs.has(this.input);
    tracedInputs.add(this.input);
    if (!start.connects) this.#open(this.input.runId);
  }

  get runSpan(): Activity | undefined {
    return this.#run?.span;
  }

  /** The span of the open run, or of one of its sub-agents. */
  spanOf(subagentRunId?: string): Activity | undefined {
    return subagentRunId === undefined ? this.runSpan : this.#run?.subagentSpan(subagentRunId);
  }

  see(event: AGUIEvent): void {
    const { type } = event;
    this.#tag = type === 'STATE_SNAPSHOT' ? 'agui.snapshot' : type === 'STATE_DELTA' ? 'agui.delta' : undefined;
    this.#caughtUp = false;
    this.#pending = undefined;
    if (event.type === 'RUN_STARTED' && !this.#run) {
      const replayed = this.#start.connects && this.thread.traceOf(event.runId);
      if (!replayed) this.#open(event.runId);
    }
    const run = this.#run;
    if (type === 'RUN_FINISHED' || type === 'RUN_ERROR') this.#run = undefined;
    run?.see(event);
  }

  /** Before a delta: hands the client a write made since the last one, which it would otherwise overwrite. */
  catchUp(delta: unknown): AgentStateMutation | undefined {
    const state = this.thread.bus.agentState;
    this.#pending = { delta, base: state };
    if (state === this.#known || this.thread.closed) return undefined;
    this.#caughtUp = true;
    return { state };
  }

  commit(link: AgentLink, state: unknown): void {
    const current = this.thread.bus.agentState as Json;
    const pending = this.#pending;
    this.#pending = undefined;
    if (pending && pending.base !== current) {
      this.#commitOverWrite(link, pending.delta, current);
      return;
    }
    const next = freezeLike(state, current);
    // The client echoes what `catchUp` gave it even when it rejects the delta.
    const tag = this.#caughtUp && next === current ? undefined : this.#tag;
    this.#tag = undefined;
    this.#known = next;
    link.pushState(this.thread, next, tag);
  }

  /** A later subscriber wrote to the bus after `catchUp`, so the client's result lacks that write. */
  #commitOverWrite(link: AgentLink, delta: unknown, written: Json): void {
    this.#tag = this.#known = undefined;
    const patched = withDelta(written, delta);
    if (patched !== undefined) this.thread.bus.setAgentState(patched, 'agui.delta');
    link.pullStateAgain();
  }

  /** The stream is over. A run that is still open had no terminal event. */
  close(error?: unknown): void {
    const run = this.#run;
    this.#run = this.#tag = this.#pending = undefined;
    if (this.cancelled || this.#signal?.aborted) run?.end({ status: 'cancelled' });
    else run?.end(error === undefined ? { status: 'incomplete' } : { error });
  }

  #open(runId: string): void {
    if (!this.#traced) return;
    const { live } = this.#start;
    const run = new RunTrace(this.#start, runId, () => {
      if (!this.#run || this.#run === run) live.delete(this);
    });
    this.#run = run;
    live.add(this);
  }
}

/** Undefined if the delta does not apply, as the client would find too. */
function withDelta(state: Json, delta: unknown): Json | undefined {
  try {
    return jsonPatch.applyPatch(state, structuredClone(delta) as Operation[], true, false).newDocument;
  } catch {
    return undefined;
  }
}
