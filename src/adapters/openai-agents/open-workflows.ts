import { currentTenant } from '../../tracer/context/ambient.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { renewed } from '../../tracer/runtime/short-lived.js';
import type { Scope } from './scope.js';
import type { Workflow } from './workflow.js';

const SWEEP_MILLIS = 1000;
// Far more than a rejection takes to get from the run to its trace.
const UNWIND_TICKS = 100;

/** The workflows under way, by the SDK's trace id. Tenants that share a trace id each have their own. */
export class OpenWorkflows {
  #byTraceId = new Map<string, Workflow[]>();
  #sweeper: NodeJS.Timeout | undefined;

  ofCurrentTenant(traceId: string): Workflow | undefined {
    const tenant = currentTenant()?.orgId;
    return this.#byTraceId.get(traceId)?.find((workflow) => workflow.tenant === tenant);
  }

  nearest(traceId: string): Workflow | undefined {
    return this.ofCurrentTenant(traceId) ?? this.#byTraceId.get(traceId)?.[0];
  }

  /** The unfinished scope of the span with this id. */
  scopeOf(traceId: string, spanId: string): Scope | undefined {
    let found: Scope | undefined;
    for (const { scopes } of this.#byTraceId.get(traceId) ?? []) found = scopes.find(spanId) ?? found;
    return found;
  }

  add(workflow: Workflow): void {
    this.#byTraceId.set(workflow.traceId, [...(this.#byTraceId.get(workflow.traceId) ?? []), workflow]);
    this.#sweeper ??= setInterval(() => this.#sweep(), SWEEP_MILLIS).unref();
  }

  remove(workflow: Workflow): void {
    const others = this.#byTraceId.get(workflow.traceId)?.filter((other) => other !== workflow);
    if (others?.length) this.#byTraceId.set(workflow.traceId, others);
    else this.#byTraceId.delete(workflow.traceId);
    this.#byTraceId = renewed(this.#byTraceId);
  }

  /** Follows a failed run's error upwards, so that a trace which it ends is recorded before the caller can flush. */
  async followFailure(workflow: Workflow): Promise<void> {
    for (let tick = 0; tick < UNWIND_TICKS && !workflow.activity.ended; tick++) {
      await undefined;
      guarded('A failed trace', () => workflow.endIfThrown());
    }
  }

  #sweep(): void {
    const quietSince = performance.now() - SWEEP_MILLIS;
    for (const workflow of [...this.#byTraceId.values()].flat()) {
      // The spans of a trace that has only just ended may still be on their way.
      if (workflow.traceEnded && workflow.activity.run.activeAt > quietSince) continue;
      guarded('A trace', () => workflow.endIfThrown());
    }
    if (this.#byTraceId.size > 0) return;
    clearInterval(this.#sweeper);
    this.#sweeper = undefined;
  }
}
