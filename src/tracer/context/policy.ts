import type { Attributes, HrTime, Span } from '@opentelemetry/api';
import type { CustomEvents } from '../../core/events/event.js';
import type { Json } from '../../core/json/json.js';
import type { PriceBook } from '../../core/pricing/price-book.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import type { Report } from '../../core/problem.js';
import { shared } from '../runtime/globals.js';
import type { OpenRuns } from './open-runs.js';
import type { PendingEvaluations } from './pending-evaluations.js';

/** A call that has ended, but has no span until it is known whether a framework's open span tells of it. */
export interface UnplacedCall {
  attributes: Attributes;
  startTime: HrTime;
  endTime: HrTime;
  /** What its own span would stand under. */
  parent: Span | undefined;
  /** That framework's span. */
  beside: Span;
}

/** What a processor lends to the code that records spans for it. */
export interface Policy {
  /** Undefined while content is off for the tenant. */
  contentFor(orgId: string | undefined): ContentCapture | undefined;
  readonly switchedOff: ReadonlySet<string>;
  readonly customEvents?: CustomEvents;
  readonly prices?: PriceBook;
  readonly report: Report;
  readonly openRuns: OpenRuns;
  /** The last configuration reported for each tenant and agent. */
  readonly agentConfigs: Map<string, Json>;
  readonly evaluations: PendingEvaluations;
  /** Puts a copy on disk that is sent only if the process dies. Returns what withdraws it. */
  standBy?(call: UnplacedCall): (() => void) | undefined;
}

/** The policies of the processors that have not shut down. */
export const livePolicies = shared('policies', () => new Set<Policy>());
