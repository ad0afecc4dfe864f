import { currentTenant } from '../../tracer/context/ambient.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { renewed } from '../../tracer/runtime/short-lived.js';
import type { Scope } from './scope.js';

const SWEEP_MILLIS = 1000;
// Far more than a rejection takes to get from the run to its trace.
const UNWIND_TICKS = 100;

/** A workflow ends when its trace has ended and nothing in it is still running. */
export function endIfDone({ workflow, children, handingOver }: Scope): void {
  if (!workflow.traceEnded || children?.size) return;
  // A run can stop between a handoff and the start of its target.
  handingOver?.visits.at(-1)?.recordHandoff();
  workflow.activity.end(workflow.ending);
}

function endIfThrown(root: Scope): void {
  guarded('A trace', () => {
    root.workflow.noteThrown();
    endIfDone(root);
  });
}

/** The root scopes of the workflows under way, by the SDK's trace id. Tenants that share an id each have their own. */
export class OpenWorkflows {
  #byTraceId = new Map<string, Scope[]>();
  #sweeper: NodeJS.Timeout | undefined;

  ofCurrentTenant(traceId: string): Scope | undefined {
    const tenant = currentTenant()?.orgId;
    return this.#byTraceId.get(traceId)?.find(({ workflow }) => workflow.tenant === tenant);
  }

  nearest(traceId: string): Scope | undefined {
    return this.ofCurrentTenant(traceId) ?? this.#byTraceId.get(traceId)?.[0];
  }

  /** The unfinished scope of the span with this id. */
  scopeOf(traceId: string, spanId: string): Scope | undefined {
    const root = this.#byTraceId.get(traceId)?.findLast(({ open }) => open.has(spanId));
    return root?.open.get(spanId);
  }

  add(root: Scope): void {
    const { traceId, activity } = root.workflow;
    this.#byTraceId.set(traceId, [...(this.#byTraceId.get(traceId) ?? []), root]);
    this.#sweeper ??= setInterval(() => this.#sweep(), SWEEP_MILLIS).unref();
    activity.onInterrupt(() => endIfThrown(root));
    activity.onEnd(() => {
      const others = this.#byTraceId.get(traceId)?.filter((other) => other !== root);
      if (others?.length) this.#byTraceId.set(traceId, others);
      else this.#byTraceId.delete(traceId);
      this.#byTraceId = renewed(this.#byTraceId);
    });
  }

  /** Follows a failed run's error upwards, so that a trace which it ends is recorded before the caller can flush. */
  async followFailure(root: Scope): Promise<void> {
    for (let tick = 0; tick < UNWIND_TICKS && !root.activity.ended; tick++) {
      await undefined;
      endIfThrown(root);
    }
  }

  #sweep(): void {
    const quietSince = performance.now() - SWEEP_MILLIS;
    for (const root of [...this.#byTraceId.values()].flat()) {
      // The spans of a trace that has only just ended may still be on their way.
      if (!root.workflow.traceEnded || root.activity.run.activeAt <= quietSince) endIfThrown(root);
    }
    if (this.#byTraceId.size > 0) return;
    clearInterval(this.#sweeper);
    this.#sweeper = undefined;
  }
}
