import { performance } from 'node:perf_hooks';
import { type Context, type Span, TraceFlags, trace } from '@opentelemetry/api';
import { type Kind, Spanledger } from '../../core/events/attributes.js';
import { type AnyEvent, decodeSpan, MISSING_TENANT } from '../../core/events/decode.js';
import type { AgentEvent, CustomEvent, CustomEvents } from '../../core/events/event.js';
import { isBuiltIn } from '../../core/events/validate.js';
import { isForeignGenAi, type OpenSpan, statedKind } from '../../core/genai/libraries/recognise.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { SpanView } from '../../core/otlp/span-view.js';
import { PriceBook } from '../../core/pricing/price-book.js';
import type { ProblemKind } from '../../core/problem.js';
import { tenantFor, withOrg } from '../context/tenant.js';
import { type Delivery, type DeliveryCounts, OWN_DELIVERY, type OwnsDelivery } from '../export/delivery.js';
import { ExporterQueue } from '../export/exporter-queue.js';
import { OtlpExporter } from '../export/otlp-exporter.js';
import { type Binding, bind, bindingOf, guarded, livePolicies } from '../recorder/policy.js';
import { waitAtMost } from '../runtime/background.js';
import { type ExitWatcher, exit, exitWatchers } from '../runtime/exit.js';
import { Backlog } from './backlog.js';
import { CallCounter } from './call-counter.js';
import { lineageOf, traceLineage } from './lineage.js';
import { account, normalise } from './normalise.js';
import { type AgentEventProcessorOptions, checkOptions, defaultTenant } from './options.js';
import { ProcessorPolicy } from './processor-policy.js';
import { Subscribers } from './subscribers.js';

const DEFAULT_TIMEOUT_MILLIS = 10_000;
const RECORDED = { recorded: true, inModel: false };
const NOTHING_DELIVERED: DeliveryCounts = { delivered: 0, pending: 0, dropped: 0 };

export interface FlushResult extends DeliveryCounts {
  pendingEvaluations: number;
}

export interface ProcessorStats extends FlushResult {
  /** Agent spans that have ended. */
  spans: number;
  events: number;
  /** Agent spans that gave no event because they were invalid or had no tenant. */
  invalid: number;
  openRuns: number;
  /** How often each kind of problem was reported. */
  problems: Partial<Record<ProblemKind, number>>;
}

type KnownEvent<Custom extends CustomEvents> = AgentEvent | CustomEvent<Custom>;

/** The span processor that turns agent spans into validated events, and exports them. */
export class AgentEventProcessor<Custom extends CustomEvents = Record<never, never>> {
  readonly #policy: ProcessorPolicy;
  readonly #defaultOrgId: string | undefined;
  readonly #exportsAll: boolean;
  readonly #prices: PriceBook;
  readonly #subscribers: Subscribers;
  readonly #delivery: Delivery | undefined;
  readonly #calls = new CallCounter((view) => guarded('A span', () => this.#publish(view)));
  readonly #backlog = new Backlog((view) => guarded('A span', () => this.#calls.add(view, RECORDED)));
  readonly #atExit: ExitWatcher = {
    beforeExit: () => this.#release(),
    exit: () => this.#endOpenRuns(),
  };
  readonly #counts = { spans: 0, events: 0, invalid: 0 };
  #shutdown: Promise<void> | undefined;

  constructor(options: AgentEventProcessorOptions<Custom> = {}) {
    checkOptions(options);
    this.#defaultOrgId = defaultTenant(options);
    this.#prices = new PriceBook(options.prices);
    this.#policy = new ProcessorPolicy(options);
    this.#exportsAll = options.exportSpans !== 'agent';
    const { report } = this.#policy;
    this.#subscribers = new Subscribers(report);
    const exporter = options.exporter ?? new OtlpExporter();
    if (exporter) {
      this.#delivery =
        (exporter as Partial<OwnsDelivery>)[OWN_DELIVERY]?.(report, () => this.#catchUp()) ??
        new ExporterQueue(exporter, report);
    }
    livePolicies.add(this.#policy);
    exitWatchers('processors').add(this.#atExit);
    setImmediate(() => guarded('The price table', () => this.#prices.warm())).unref();
  }

  /** Calls `handler` with each event of a type, as its span ends. Returns a function that unsubscribes. */
  on<Type extends KnownEvent<Custom>['event_type'] | '*'>(
    type: Type,
    handler: (
      event: Type extends '*' ? KnownEvent<Custom> : Extract<KnownEvent<Custom>, { event_type: Type }>,
    ) => unknown,
  ): () => void {
    if (type !== '*' && !isBuiltIn(type) && !Object.hasOwn(this.#policy.customEvents ?? {}, type)) {
      throw new TypeError(`${JSON.stringify(type)} is not an event type; add its schema to customEvents`);
    }
    if (typeof handler !== 'function') throw new TypeError('handler must be a function');
    this.#catchUp();
    return this.#subscribers.add({ type, handler: handler as (event: AnyEvent) => unknown });
  }

  /** Waits for judges and for delivery, until the deadline (default: 10 s). Never rejects. */
  async flush({ timeoutMillis = DEFAULT_TIMEOUT_MILLIS }: { timeoutMillis?: number } = {}): Promise<FlushResult> {
    const deadline = performance.now() + timeoutMillis;
    if (this.#policy.isReporting) await undefined;
    this.#release();
    // What is ready leaves at once, in case the judges use up the time.
    await Promise.all([this.#awaitEvaluations(deadline), this.#delivery?.flush(timeoutMillis)]);
    this.#catchUp();
    await this.#delivery?.flush(millisUntil(deadline));
    return this.#progress();
  }

  stats(): ProcessorStats {
    const { openRuns, problems } = this.#policy;
    const progress = this.#progress();
    return { ...this.#counts, ...progress, openRuns: openRuns.size, problems: { ...problems } };
  }

  onStart(span: Span & Pick<FinishedSpan, 'name' | 'attributes'>, parentContext: Context): void {
    guarded('A span', () => {
      const kind = span.attributes[Spanledger.kind] as Kind | undefined;
      const parent = trace.getSpan(parentContext);
      if (!bindingOf(span)) this.#bind(span, kind, bindingOf(parent));
      if (kind === undefined) traceLineage(span, parent);
      else if (kind === 'model') this.#calls.track(bindingOf(span)?.orgId, 1);
    });
  }

  onEnd(span: FinishedSpan): void {
    try {
      const kind = span.attributes[Spanledger.kind];
      if (kind !== undefined || isForeignGenAi(span) || span.attributes[Spanledger.eventTypes] !== undefined) {
        const binding = bindingOf(span);
        if (kind === 'model') this.#calls.track(binding?.orgId, -1);
        const lineage = kind === undefined ? lineageOf(span) : undefined;
        const view = normalise(span, binding, lineage, this.#policy);
        if (binding && kind !== 'event' && this.#canWait(binding)) this.#backlog.add(view, binding.captured);
        else {
          this.#catchUp();
          this.#calls.add(view, { recorded: binding?.recorded === true, inModel: lineage?.inModel === true });
        }
      } else if (this.#exportsAll && span.spanContext().traceFlags & TraceFlags.SAMPLED) {
        this.#delivery?.add(withTrueTenant(span));
      }
    } catch (error) {
      this.#policy.report('tracing_failed', 'A span could not be processed', error);
    }
  }

  async forceFlush(): Promise<void> {
    await this.flush();
  }

  /** Ends open runs as `incomplete` and delivers what it can by the deadline. Rejects only if something was lost. */
  shutdown({ timeoutMillis = DEFAULT_TIMEOUT_MILLIS }: { timeoutMillis?: number } = {}): Promise<void> {
    this.#shutdown ??= this.#close(timeoutMillis);
    return this.#shutdown;
  }

  async #close(timeoutMillis: number): Promise<void> {
    const start = performance.now();
    if (this.#policy.isReporting) await undefined;
    this.#release();
    // Judges get half of the time, so that a slow one cannot cost the spans their delivery.
    const { evaluations, report } = this.#policy;
    if (evaluations.size > 0) await this.#awaitEvaluations(start + timeoutMillis / 2);
    if (evaluations.size > 0) {
      report('evaluations_unfinished', `${evaluations.size} evaluations had no score at shutdown`);
      for (const stop of evaluations.values()) stop();
      await this.#awaitEvaluations(start + timeoutMillis * 0.6);
    }
    // A stream can tell its reader that it is done a few microtasks before its run ends.
    if (this.#policy.openRuns.size > 0) await new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
    this.#endOpenRuns();
    livePolicies.delete(this.#policy);
    exitWatchers('processors').delete(this.#atExit);
    await this.#delivery?.shutdown(millisUntil(start + timeoutMillis));
  }

  #bind(span: Span & OpenSpan, kind: Kind | undefined, parent: Binding | undefined): void {
    const { orgId, scoped } = tenantFor(parent, kind, this.#defaultOrgId);
    const isAgentSpan = statedKind(span) !== undefined;
    const run = (parent?.orgId === orgId ? parent?.run : undefined) ?? (isAgentSpan ? {} : undefined);
    bind(span, {
      policy: this.#policy,
      orgId,
      scoped,
      openedAt: performance.now(),
      run,
      recorded: false,
      captured: [],
    });
    if (orgId !== undefined && (scoped || isAgentSpan)) span.setAttribute(Spanledger.orgId, orgId);
  }

  /** Whether pricing, validating and exporting the span may be put off for a moment. */
  #canWait({ recorded, orgId }: Binding): boolean {
    const isWatched = !this.#subscribers.isEmpty || this.#calls.hasRivals || this.#policy.isReporting;
    return recorded && orgId !== undefined && !isWatched && !this.#shutdown && !exit.begun;
  }

  /** Not from inside `onError`, which would miss the backlog's problems. */
  #catchUp(): void {
    if (!this.#policy.isReporting) this.#backlog.drain();
  }

  /** Publishes every span that has ended. */
  #release(): void {
    this.#backlog.drain();
    this.#calls.flush();
  }

  #endOpenRuns(): void {
    this.#policy.openRuns.endAll();
    this.#release();
  }

  #publish(view: SpanView): void {
    account(view, this.#policy, this.#prices);
    const { events, invalid } = decodeSpan(view, {
      customEvents: this.#policy.customEvents,
      wants: this.#subscribers.wants,
    });
    if (invalid) {
      view.attributes[Spanledger.invalid] = invalid;
      view.attributes[Spanledger.eventTypes] = [];
    }
    this.#counts.spans++;
    this.#counts.events += (view.attributes[Spanledger.eventTypes] as string[]).length;
    this.#delivery?.add(view);
    if (invalid) {
      this.#counts.invalid++;
      const kind = invalid === MISSING_TENANT ? 'missing_tenant' : 'invalid_event';
      const report = () => this.#policy.report(kind, `Span ${JSON.stringify(view.name)} gave no event: ${invalid}`);
      // What onError records belongs to the span's tenant.
      if (this.#backlog.isDraining) withOrg(view.attributes[Spanledger.orgId] as string, report);
      else report();
    }
    for (const event of events) this.#subscribers.dispatch(event);
  }

  #progress(): FlushResult {
    this.#catchUp();
    return { ...(this.#delivery?.counts() ?? NOTHING_DELIVERED), pendingEvaluations: this.#policy.evaluations.size };
  }

  async #awaitEvaluations(deadline: number): Promise<void> {
    const { evaluations } = this.#policy;
    if (evaluations.size > 0) await waitAtMost(() => Promise.allSettled(evaluations.keys()), millisUntil(deadline));
  }
}

function millisUntil(deadline: number): number {
  return Math.max(0, deadline - performance.now());
}

/** A span that passes through keeps everything, except a tenant that `withOrg` did not give it. */
function withTrueTenant(span: FinishedSpan): FinishedSpan {
  const binding = bindingOf(span);
  const orgId = binding?.scoped ? binding.orgId : undefined;
  if (span.attributes[Spanledger.orgId] === orgId) return span;
  const view = new SpanView(span);
  if (orgId === undefined) view.remove(Spanledger.orgId);
  else view.attributes[Spanledger.orgId] = orgId;
  return view;
}
