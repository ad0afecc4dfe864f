import { performance } from 'node:perf_hooks';
import { type Context, type Span, TraceFlags, trace } from '@opentelemetry/api';
import { Spanledger } from '../../core/events/attributes.js';
import type { AnyEvent } from '../../core/events/decode.js';
import type { AgentEvent, CustomEvent, CustomEvents } from '../../core/events/event.js';
import { isBuiltIn } from '../../core/events/validate.js';
import { isForeignGenAi } from '../../core/genai/libraries/recognise.js';
import { checkOptions } from '../../core/options.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { PriceBook } from '../../core/pricing/price-book.js';
import type { ProblemKind } from '../../core/problem.js';
import { bindingHere, bindingOf } from '../context/binding.js';
import { livePolicies } from '../context/policy.js';
import { type Delivery, type DeliveryCounts, deliveryFor } from '../export/delivery.js';
import { OtlpExporter } from '../export/otlp-exporter.js';
import { attachRecording, attributesOf } from '../recorder/recording.js';
import { type ExitWatcher, exitWatchers } from '../runtime/exit.js';
import { guarded, liveReporters, ProblemReporter } from '../runtime/problems.js';
import { asBound, bindSpan } from './binder.js';
import { type AgentEventProcessorOptions, defaultTenant, PROCESSOR_OPTIONS } from './options.js';
import { Pipeline } from './pipeline.js';
import { ProcessorPolicy } from './processor-policy.js';
import { SetupCheck } from './setup-check.js';
import { Subscribers } from './subscribers.js';
import { spanOfUnplaced } from './unplaced-call.js';

const DEFAULT_TIMEOUT_MILLIS = 10_000;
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
  readonly #problems: ProblemReporter;
  readonly #subscribers: Subscribers;
  readonly #delivery: Delivery | undefined;
  readonly #pipeline: Pipeline;
  readonly #setup: SetupCheck;
  readonly #atExit: ExitWatcher = {
    beforeExit: () => this.#pipeline.flush(),
    exit: () => this.#endOpenRuns(),
  };
  #shutdown: Promise<void> | undefined;

  constructor(options: AgentEventProcessorOptions<Custom> = {}) {
    checkOptions('AgentEventProcessor', options, PROCESSOR_OPTIONS);
    this.#defaultOrgId = defaultTenant(options);
    const prices = new PriceBook(options.prices);
    this.#problems = new ProblemReporter(options.onError);
    const { report } = this.#problems;
    this.#policy = new ProcessorPolicy(options, prices, report);
    this.#exportsAll = options.exportSpans !== 'agent';
    this.#subscribers = new Subscribers(report);
    const exporter = options.exporter ?? new OtlpExporter();
    if (exporter) this.#delivery = deliveryFor(exporter, report);
    this.#pipeline = new Pipeline({
      policy: this.#policy,
      prices,
      subscribers: this.#subscribers,
      delivery: this.#delivery,
    });
    this.#policy.standBy = (call) => this.#pipeline.standBy(spanOfUnplaced(call, this.#defaultOrgId));
    livePolicies.add(this.#policy);
    liveReporters.set(report, () => bindingHere()?.policy === this.#policy);
    exitWatchers('processors').add(this.#atExit);
    this.#setup = new SetupCheck(this, report);
    setImmediate(() => guarded('The price table', () => prices.warm(), report)).unref();
    // By then the application has given this processor to its provider.
    setImmediate(() => guarded('The set-up', () => this.#setup.atStart(), report));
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
    return this.#subscribers.add({ type, handler: handler as (event: AnyEvent) => unknown });
  }

  /** Waits for judges and for delivery, until the deadline (default: 10 s). Never rejects. */
  async flush({ timeoutMillis = DEFAULT_TIMEOUT_MILLIS }: { timeoutMillis?: number } = {}): Promise<FlushResult> {
    const deadline = performance.now() + timeoutMillis;
    // From inside onError, which would not hear of the problems that follow.
    if (this.#problems.inOnError) await undefined;
    this.#pipeline.flush();
    // What is ready leaves at once, in case the judges use up the time.
    await Promise.all([this.#policy.evaluations.wait(timeoutMillis), this.#delivery?.flush(timeoutMillis)]);
    this.#pipeline.flush();
    await this.#delivery?.flush(millisUntil(deadline));
    return this.#progress();
  }

  stats(): ProcessorStats {
    const problems = { ...this.#problems.counts };
    return { ...this.#pipeline.counts, ...this.#progress(), openRuns: this.#policy.openRuns.size, problems };
  }

  onStart(span: Span & Pick<FinishedSpan, 'name' | 'attributes'>, parentContext: Context): void {
    try {
      attachRecording(span, parentContext);
      const parent = trace.getSpan(parentContext);
      if (!bindingOf(span)) bindSpan(span, parent, this.#policy, this.#defaultOrgId);
      this.#pipeline.start(span, parent);
    } catch (error) {
      this.#policy.report('tracing_failed', 'A span could not be processed', error);
    }
  }

  onEnd(span: FinishedSpan): void {
    try {
      const kind = attributesOf(span)[Spanledger.kind];
      if (kind !== undefined || isForeignGenAi(span) || span.attributes[Spanledger.eventTypes] !== undefined) {
        this.#pipeline.add(span);
        if (kind === undefined && !bindingOf(span)?.run?.recorded) this.#setup.atOtherLibrary();
      } else if (this.#exportsAll && span.spanContext().traceFlags & TraceFlags.SAMPLED) {
        this.#delivery?.add(asBound(span));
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
    if (this.#problems.inOnError) await undefined;
    this.#pipeline.flush();
    // Judges get half of the time, so that a slow one cannot cost the spans their delivery.
    const { evaluations, openRuns, report } = this.#policy;
    if (evaluations.size > 0) await evaluations.wait(timeoutMillis / 2);
    if (evaluations.size > 0) {
      report('evaluations_unfinished', `${evaluations.size} evaluations had no score at shutdown`);
      evaluations.stopAll();
      await evaluations.wait(timeoutMillis / 10);
    }
    // A stream can tell its reader that it is done a few microtasks before its run ends.
    if (openRuns.size > 0) await new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));
    this.#endOpenRuns();
    livePolicies.delete(this.#policy);
    liveReporters.delete(report);
    exitWatchers('processors').delete(this.#atExit);
    await this.#delivery?.shutdown(millisUntil(start + timeoutMillis));
  }

  #endOpenRuns(): void {
    this.#policy.openRuns.endAll();
    this.#pipeline.flush();
  }

  #progress(): FlushResult {
    return { ...(this.#delivery?.counts() ?? NOTHING_DELIVERED), pendingEvaluations: this.#policy.evaluations.size };
  }
}

function millisUntil(deadline: number): number {
  return Math.max(0, deadline - performance.now());
}
