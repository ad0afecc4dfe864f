import QuickLRU from 'quick-lru';
import { type CustomEvents, LAYERS, type Layer } from '../../core/events/event.js';
import type { Json } from '../../core/json/json.js';
import type { PriceBook } from '../../core/pricing/price-book.js';
import { ContentCapture, type Redact } from '../../core/privacy/content.js';
import type { Report } from '../../core/problem.js';
import { OpenRuns } from '../context/open-runs.js';
import { PendingEvaluations } from '../context/pending-evaluations.js';
import type { Policy } from '../context/policy.js';
import type { AgentEventProcessorOptions } from './options.js';

const MAX_REMEMBERED_CONFIGS = 5000;

/** The policy that a processor's options make. */
export class ProcessorPolicy implements Policy {
  readonly switchedOff: ReadonlySet<string>;
  readonly customEvents: CustomEvents | undefined;
  readonly redact: Redact | undefined;
  readonly openRuns: OpenRuns;
  readonly agentConfigs: Map<string, Json> = new QuickLRU({ maxSize: MAX_REMEMBERED_CONFIGS });
  readonly evaluations = new PendingEvaluations();
  readonly prices: PriceBook;
  readonly report: Report;
  /** Set once there is a pipeline, which needs this policy first. */
  standBy: Policy['standBy'];
  readonly #options: AgentEventProcessorOptions;

  constructor(options: AgentEventProcessorOptions, prices: PriceBook, report: Report) {
    this.prices = prices;
    this.report = report;
    this.#options = options;
    this.switchedOff = new Set(
      Object.entries(options.layers ?? {}).flatMap(([layer, on]) => (on ? [] : LAYERS[layer as Layer])),
    );
    this.customEvents = options.customEvents;
    this.redact = options.redact;
    this.openRuns = new OpenRuns(this.report, options);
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
