import { AsyncResource } from 'node:async_hooks';
import { getCurrentTrace, type Trace } from '@openai/agents';
import { currentTenant } from '../../tracer/context/ambient.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import type { Source } from '../../tracer/recorder/source.js';
import { OpenScopes } from './open-scopes.js';
import { Scope } from './scope.js';

export type TraceIdentity = Pick<Trace, 'traceId' | 'name' | 'groupId'>;

/** One of the SDK's traces, for one tenant. It ends when the trace has ended and nothing in it is still running. */
export class Workflow {
  readonly traceId: string;
  readonly activity: AgentSpan;
  readonly root: Scope;
  readonly tenant = currentTenant()?.orgId;
  /** The SDK's spans that have yet to end, and never may. */
  readonly scopes = new OpenScopes();
  /** How the latest run in the trace ended. */
  ending: Ending & { output?: unknown } = {};
  #hasInput = false;
  // Runs that share a trace id each start it. Each start keeps the async context of its `withTrace`.
  readonly #starts = new Map<Trace, AsyncResource | undefined>();

  constructor(source: Source, { traceId, name, groupId }: TraceIdentity) {
    this.traceId = traceId;
    this.activity = new AgentSpan(source, {
      name,
      workflow: true,
      conversationId: groupId ?? undefined,
      sourceTraceId: traceId,
    });
    this.activity.onInterrupt(() => this.endIfThrown());
    this.root = new Scope(this);
  }

  get traceEnded(): boolean {
    return this.#starts.size === 0;
  }

  started(trace: Trace): void {
    this.#starts.set(trace, getCurrentTrace() === trace ? new AsyncResource('spanledger.trace') : undefined);
  }

  ended(trace: Trace): void {
    this.#starts.delete(trace);
    this.activity.run.touch();
  }

  /** The trace's input is that of its first run. */
  offerInput(record: (activity: AgentSpan) => void): void {
    if (!this.#hasInput) record(this.activity);
    this.#hasInput = true;
  }

  endIfDone(): void {
    if (!this.traceEnded || this.root.children?.size) return;
    // A run can stop between a handoff and the start of its target.
    this.root.handingOver?.recordHandoff();
    this.activity.end(this.ending);
  }

  /** The SDK never ends a trace whose function threw, but `getCurrentTrace` stops answering inside it. */
  endIfThrown(): void {
    for (const [trace, inside] of this.#starts) {
      if (!inside || inside.runInAsyncScope(getCurrentTrace)) continue;
      this.#starts.delete(trace);
      if (!this.ending.error) this.ending = { status: 'failed' };
    }
    this.endIfDone();
  }
}
