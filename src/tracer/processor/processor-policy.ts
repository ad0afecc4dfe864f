import { type CustomEvents, LAYERS, type Layer } from '../../core/events/event.js';
import type { Json } from '../../core/json/json.js';
import { ContentCapture, type Redact } from '../../core/privacy/content.js';
import { type ProblemKind, type Report, SpanledgerError } from '../../core/problem.js';
import { OpenRuns } from '../recorder/open-runs.js';
import type { Policy } from '../recorder/policy.js';
import { callSafely } from '../runtime/call-safely.js';
import { warnOnce } from '../runtime/problems.js';
import type { AgentEventProcessorOptions } from './options.js';

/** The policy that a processor's options make. */
export class ProcessorPolicy implements Policy {
  readonly switchedOff: ReadonlySet<string>;
  readonly customEvents: CustomEvents | undefined;
  readonly redact: Redact | undefined;
  readonly openRuns: OpenRuns;
  readonly agentConfigs = new Map<string, Json>();
  readonly evaluations = new Map<Promise<unknown>, () => void>();
  readonly problems: Partial<Record<ProblemKind, number>> = {};
  attributeLimit: number | undefined;
  readonly #options: AgentEventProcessorOptions;
  #reporting = false;

  constructor(options: AgentEventProcessorOptions) {
    this.#options = options;
    this.switchedOff = new Set(
      Object.entries(options.layers ?? {}).flatMap(([layer, on]) => (on ? [] : LAYERS[layer as Layer])),
    );
    this.customEvents = options.customEvents;
    this.redact = options.redact;
    this.openRuns = new OpenRuns(this.report, options);
  }

  readonly report: Report = (kind, message, cause) => {
    this.problems[kind] = (this.problems[kind] ?? 0) + 1;
    const { onError } = this.#options;
    // An onError that records something invalid must not call itself for ever.
    if (!onError || this.#reporting) return warnOnce(kind, message);
    this.#reporting = true;
    callSafely(
      () => onError(new SpanledgerError(kind, message, cause)),
      () => warnOnce(kind, message),
    );
    this.#reporting = false;
  };

  /** Whether `onError` is running. It is not called again until it has returned. */
  get isReporting(): boolean {
    return this.#reporting;
  }

  contentFor(orgId: string | undefined): ContentCapture | undefined {
    const { captureContent } = this.#options;
    if (!captureContent || orgId === undefined) return undefined;
    try {
      const answer: unknown = captureContent === true || captureContent(orgId);
      if (!(answer instanceof Promise)) return answer === true ? new ContentCapture(orgId, this) : undefined;
      answer.catch(() => {});
      this.report('redact_failed', 'captureContent must be synchronous, so content was withheld');
    } catch (error) {
      this.report('redact_failed', 'captureContent threw, so content was withheld', error);
    }
    return undefined;
  }
}
