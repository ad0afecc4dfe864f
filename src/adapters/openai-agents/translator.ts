import { AsyncLocalStorage } from 'node:async_hooks';
import { getCurrentSpan, getCurrentTrace, type SpanData, type Trace, type TracingProcessor } from '@openai/agents';
import QuickLRU from 'quick-lru';
import { currentTenant } from '../../tracer/context/ambient.js';
import type { Source } from '../../tracer/recorder/source.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { sideTable } from '../../tracer/runtime/short-lived.js';
import type { Hints } from './hints.js';
import type { Invocation } from './invocation.js';
import { openScope } from './open-scope.js';
import { endIfDone, OpenWorkflows } from './open-workflows.js';
import { type Scope, type SdkSpan, scopeBelow } from './scope.js';
import { type TraceIdentity, Workflow } from './workflow.js';

/** One call of a graph runner: where its spans go, and the runs that it has started, outermost first. */
export interface Watch {
  readonly source: Source;
  readonly invocations: Invocation[];
  /** Where the outermost run started. */
  around?: Scope;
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
  /** The traces that only a runner records. The SDK's upload, which is then still in place, must leave them out. */
  readonly runnersTraces: Map<string, true> = new QuickLRU({ maxSize: 10_000 });
  // The SDK clones its spans freely, but the clones share their data.
  readonly hints: Hints = { agents: sideTable(), tools: sideTable() };
  readonly #byData = sideTable<SpanData, Scope>();
  readonly #byTrace = sideTable<Trace, Scope>();
  readonly #workflows = new OpenWorkflows();
  #opening = false;

  onTraceStart(trace: Trace): Promise<void> {
    guarded('A trace', () => {
      const root = this.#rootFor(trace);
      root?.workflow.started(trace);
      this.#byTrace.set(trace, root);
    });
    return DONE;
  }

  onTraceEnd(trace: Trace): Promise<void> {
    guarded('A trace', () => {
      const root = this.#byTrace.get(trace);
      if (!root) return;
      this.#byTrace.set(trace, undefined);
      root.workflow.ended(trace);
      for (const child of root.children ?? []) this.#suspendIfHalted(child);
      // If all its spans are still held up behind another processor, they or the sweep will end it.
      if (root.children || this.registered === 'first') endIfDone(root);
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
  catchUp({ around }: Watch): void {
    if (around) this.#finishChildren(around);
  }

  currentScope(): Scope | undefined {
    const span = getCurrentSpan();
    const scope = span && (this.#byData.get(span.spanData) ?? this.#openParentOf(span));
    if (scope) return scope;
    // A new workflow must not land under another tenant's that has the same trace id.
    const trace = this.#opening ? null : getCurrentTrace();
    return trace ? this.#workflows.nearest(trace.traceId) : undefined;
  }

  #rootFor(trace: TraceIdentity): Scope | undefined {
    const source = this.watches.getStore()?.source ?? this.source;
    if (!source) return undefined;
    if (!this.source) this.runnersTraces.set(trace.traceId, true);
    const open = this.#workflows.ofCurrentTenant(trace.traceId);
    if (open) return open;
    this.#opening = true;
    const workflow = guarded('A trace', () => new Workflow(source, trace));
    this.#opening = false;
    if (!workflow) return undefined;
    const root: Scope = { workflow, activity: workflow.activity, open: new Map() };
    this.#workflows.add(root);
    return root;
  }

  #start(span: SdkSpan): Scope | undefined {
    const parent = this.#parentOf(span);
    if (!parent) return undefined;
    if (parent.span) {
      const [eldest] = parent.children ?? [];
      if (eldest?.span?.endedAt && SEQUENTIAL.has(eldest.span.spanData.type)) this.#finish(eldest, eldest.span);
    }
    const scope = scopeBelow(parent, span);
    this.#byData.set(span.spanData, scope);
    const watch = this.watches.getStore();
    scope.finish = openScope(scope, span, { parent, hints: this.hints, onTime: this.registered === 'first' });
    const { invocation } = scope;
    if (watch && invocation && invocation !== parent.invocation && !watch.invocations.includes(invocation)) {
      watch.around ??= parent;
      watch.invocations.push(invocation);
    }
    return scope;
  }

  #parentOf(span: SdkSpan): Scope | undefined {
    const { parentId, spanData, traceId } = span;
    const parent = parentId === null ? undefined : (this.#openParentOf(span) ?? this.#recoverParent(span));
    const startsRun = spanData.type === 'task' || (spanData.type === 'agent' && parent?.span?.spanData.type !== 'task');
    if (parent && !(startsRun && parent.workflow.tenant !== currentTenant()?.orgId)) return parent;
    // A run resumed from a state in memory starts no trace, and nor does one for another tenant inside a trace.
    const trace = getCurrentTrace();
    return this.#rootFor(trace?.traceId === traceId ? trace : { traceId, name: 'Agent workflow', groupId: null });
  }

  #openParentOf({ parentId, previousSpan, traceId }: SdkSpan): Scope | undefined {
    if (parentId === null) return undefined;
    const likely = previousSpan ?? getCurrentSpan();
    const scope = likely?.spanId === parentId ? this.#byData.get(likely.spanData) : undefined;
    if (scope && !scope.finished && !scope.workflow.activity.ended) return scope;
    return this.#workflows.scopeOf(traceId, parentId);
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
    const { parent, open } = scope;
    parent?.children?.delete(scope);
    if (open.get(span.spanId) === scope) open.delete(span.spanId);
    scope.finish?.(span);
    scope.finish = undefined;
    if (!parent || parent.span || parent.handingOver) return;
    endIfDone(parent);
    if (span.error) void this.#workflows.followFailure(parent);
  }

  #finishChildren(scope: Scope): void {
    for (const child of scope.children ?? []) {
      if (child.span?.endedAt) this.#finish(child, child.span);
      else this.#suspendIfHalted(child);
    }
  }

  /** Without task spans, the SDK leaves a paused or cancelled agent's span open. */
  #suspendIfHalted(scope: Scope): void {
    if (scope.span?.spanData.type !== 'agent' || scope.span.endedAt) return;
    this.#finishChildren(scope);
    if (scope.children?.size || !scope.visit?.halted) return;
    scope.suspended = true;
    this.#finish(scope, scope.span);
  }
}
