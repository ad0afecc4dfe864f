import { AsyncResource } from 'node:async_hooks';
import { getCurrentTrace, type Trace } from '@openai/agents';
import { Spanledger } from '../../core/events/attributes.js';
import type { Item } from '../../core/genai/formats/responses-items.js';
import { currentTenant } from '../../tracer/context/ambient.js';
import type { Ending } from '../../tracer/recorder/activity.js';
import { AgentSpan } from '../../tracer/recorder/agent-span.js';
import type { Source } from '../../tracer/recorder/source.js';
import { hasUnwound } from './compat.js';
import { lastUserText } from './item-text.js';

export type RunEnding = Ending & { output?: unknown };
export type TraceIdentity = Pick<Trace, 'traceId' | 'name' | 'groupId'>;

/** One of the SDK's traces, for one tenant. */
export class Workflow {
  readonly traceId: string;
  readonly activity: AgentSpan;
  readonly tenant = currentTenant()?.orgId;
  /** How the latest run in the trace ended. */
  ending: RunEnding = {};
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
  offerInput(history: Item[]): void {
    if (!this.#hasInput) this.activity.setContent(Spanledger.input, lastUserText(history));
    this.#hasInput = true;
  }

  noteThrown(): void {
    for (const [trace, inside] of this.#starts) {
      if (!inside || !hasUnwound(inside)) continue;
      this.#starts.delete(trace);
      if (!this.ending.error) this.ending = { status: 'failed' };
    }
  }
}
