import { AsyncLocalStorage } from 'node:async_hooks';
import { getCurrentSpan, getCurrentTrace, type SpanData, type Trace, type TracingProcessor } from '@openai/agents';
import type { Activity } from '../../record/activity.js';
import { currentTenant } from '../../record/ambient.js';
import { guarded } from '../../record/policy.js';
import type { Source } from '../../record/source.js';
import type { AgentHints } from './agent-visit.js';
import type { Invocation } from './invocation.js';
import { openScope } from './open-scope.js';
import { OpenWorkflows } from './open-workflows.js';
import { Scope, type SdkSpan } from './scope.js';
import { type TraceIdentity, Workflow } from './workflow.js';

/** One call of a graph runner: where its spans go, and the runs that it has started, outermost first. */
export interface Watch {
  readonly source: Source;
  readonly invocations: Invocation[];
}

const DONE = Promise.resolve();
// Under one parent, a span of these types is over before the next one starts.
const SEQUENTIAL = new Set(['agent', 'turn', 'response', 'generation']);

/**
 * The trace processor. Behind another processor its callbacks come late and can overtake each other, so it takes
 * parents from span ids and reads from the spans themselves which of them have ended.
 */
export class Translator implements TracingProcessor {
  /** Undefined until `instrumentOpenAIAgents` is called: then only what a runner watches is traced. */
  source: Source | undefined;
  registered: 'first' | 'last' | undefined;
  readonly watches = new AsyncLocalStorage<Watch>();
  // The SDK clones its spans freely, but the clones share their data.
  readonly hints = new WeakMap<SpanData, AgentHints>();
  readonly #byData = new WeakMap<SpanData, Scope>();
  readonly #openById = new Map<string, Scope>();
  readonly #byTrace = new WeakMap<Trace, Workflow>();
  readonly #workflows = new OpenWorkflows();

  onTraceStart(trace: Trace): Promise<void> {
    guarded('A trace', () => {
      const workflow = this.#workflowFor(trace);
      if (!workflow) return;
      workflow.started(trace);
      this.#byTrace.set(trace, workflow);
    });
    return DONE;
  }

  onTraceEnd(trace: Trace): Promise<void> {
    guarded('A trace', () => {
      const workflow = this.#byTrace.get(trace);
      if (!workflow) return;
      this.#byTrace.delete(trace);
      workflow.ended(trace);
      this.#finishChildren(workflow.root);
      workflow.endIfDone();
    });
    return DONE;
  }

  onSpanStart(span: SdkSpan): Promise<void> {
    guarded('A span', () => this.#byData.get(span.spanData) ?? this.#start(span));
    return DONE;
  }

  onSpanEnd(span: SdkSpan): Promise<void> {
    guarded('A span', () => {
      // A resume ends the agent span that it restored, which the run before it has already recorded.
      const scope = this.#byData.get(span.spanData) ?? (span.spanData.type === 'agent' ? undefined : this.#start(span));
      if (scope) this.#finish(scope, span);
    });
    return DONE;
  }

  /** The SDK calls this when it drops its processors. */
  shutdown(): Promise<void> {
    this.registered = undefined;
    return DONE;
  }

  forceFlush(): Promise<void> {
    return DONE;
  }

  /** Records what has ended of a watched run, though its callbacks may still be held up behind another processor. */
  catchUp({ invocations: [outermost] }: Watch): void {
    if (outermost) this.#finishChildren(outermost.around);
  }

  currentScope(): Scope | undefined {
    const span = getCurrentSpan();
    const scope = span && (this.#byData.get(span.spanData) ?? this.#openById.get(span.parentId ?? ''));
    if (scope) return scope;
    const trace = getCurrentTrace();
    return trace ? this.#workflows.nearest(trace.traceId)?.root : undefined;
  }

  currentActivity(): Activity | undefined {
    return this.currentScope()?.activity;
  }

  #workflowFor(trace: TraceIdentity): Workflow | undefined {
    const source = this.watches.getStore()?.source ?? this.source;
    if (!source) return undefined;
    const open = this.#workflows.ofCurrentTenant(trace.traceId);
    if (open) return open;
    const workflow = new Workflow(source, trace);
    this.#workflows.add(workflow);
    workflow.activity.onEnd = () => {
      this.#workflows.remove(workflow);
      this.#forget(workflow.root);
    };
    return workflow;
  }

  #start(span: SdkSpan): Scope | undefined {
    const parent = this.#parentOf(span);
    if (!parent) return undefined;
    if (parent.span) {
      const [eldest] = parent.children ?? [];
      if (eldest?.span?.endedAt && SEQUENTIAL.has(eldest.span.spanData.type)) this.#finish(eldest, eldest.span);
    }
    const scope = new Scope(parent.workflow, parent, span);
    this.#byData.set(span.spanData, scope);
    if (!parent.workflow.activity.ended) this.#openById.set(span.spanId, scope);
    openScope(scope, parent, span, this.hints);
    if (scope.invocation && scope.invocation !== parent.invocation) {
      const invocations = this.watches.getStore()?.invocations;
      if (invocations && !invocations.includes(scope.invocation)) invocations.push(scope.invocation);
    }
    return scope;
  }

  #parentOf(span: SdkSpan): Scope | undefined {
    const { parentId, spanData, traceId } = span;
    const parent = parentId === null ? undefined : (this.#openById.get(parentId) ?? this.#recoverParent(span));
    const startsRun = spanData.type === 'task' || (spanData.type === 'agent' && parent?.span?.spanData.type !== 'task');
    if (parent && !(startsRun && parent.workflow.tenant !== currentTenant()?.orgId)) return parent;
    // A run resumed from a state in memory starts no trace, and nor does one for another tenant inside a trace.
    const trace = getCurrentTrace();
    return this.#workflowFor(trace?.traceId === traceId ? trace : { traceId, name: 'Agent workflow', groupId: null })
      ?.root;
  }

  /** For a parent that has ended, was evicted, or was started by the run that this one resumes. */
  #recoverParent(span: SdkSpan): Scope | undefined {
    for (const nearest of [span.previousSpan, getCurrentSpan()]) {
      for (let above = nearest; above; above = above.previousSpan) {
        if (above.spanId !== span.parentId) continue;
        const known = this.#byData.get(above.spanData);
        if (known && !known.suspended) return known;
        return above.endedAt ? undefined : this.#start(above);
      }
    }
    return undefined;
  }

  #finish(scope: Scope, span: SdkSpan): void {
    if (scope.finished) return;
    scope.finished = true;
    this.#finishChildren(scope);
    this.#openById.delete(span.spanId);
    const { parent, workflow } = scope;
    parent?.children?.delete(scope);
    scope.finish?.(span);
    if (parent !== workflow.root || parent.handingOver) return;
    workflow.endIfDone();
    if (span.error) void this.#workflows.followFailure(workflow);
  }

  #finishChildren(scope: Scope): void {
    for (const child of scope.children ?? []) {
      const span = child.span as SdkSpan;
      child.suspended =
        !span.endedAt && span.spanData.type === 'agent' && !child.children?.size && !!child.visit?.halted;
      if (span.endedAt || child.suspended) this.#finish(child, span);
    }
  }

  #forget(scope: Scope): void {
    for (const child of scope.children ?? []) {
      this.#openById.delete((child.span as SdkSpan).spanId);
      this.#forget(child);
    }
  }
}
