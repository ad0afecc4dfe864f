import type { HrTime, Span } from '@opentelemetry/api';
import type { CustomEvents } from '../../core/events/event.js';
import type { JoinedText } from '../../core/events/span-record.js';
import type { Json } from '../../core/json/json.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import type { Report } from '../../core/problem.js';
import { shared } from '../runtime/globals.js';
import { warnOnce } from '../runtime/problems.js';
import type { OpenRuns } from './open-runs.js';

/** A processor's settings and books, as the recorder sees them. */
export interface Policy {
  /** Undefined while content is off for the tenant. */
  contentFor(orgId: string | undefined): ContentCapture | undefined;
  readonly switchedOff: ReadonlySet<string>;
  readonly customEvents?: CustomEvents;
  readonly report: Report;
  readonly openRuns: OpenRuns;
  /** The last configuration reported for each tenant and agent. */
  readonly agentConfigs: Map<string, Json>;
  /** Each evaluation under way, with what stops it. `flush` waits for them. */
  readonly evaluations: Map<Promise<unknown>, () => void>;
  /** The host's limit on an attribute's length, once a span has shown it. */
  attributeLimit?: number;
}

/** What the first processor leaves on a span when it starts. */
export interface Binding {
  readonly policy: Policy;
  readonly orgId: string | undefined;
  /** Whether the tenant came from `withOrg`. */
  readonly scoped: boolean;
  /** `performance.now()` at the start. */
  readonly openedAt: number;
  /** The agent run that the span belongs to. */
  run: object | undefined;
  /** Whether the recorder made the span, and so has applied the policy already. */
  recorded: boolean;
  /** The content that the recorder put on it. Any other has come from the application, unfiltered. */
  readonly captured: string[];
  /** Its list of messages, if that is long. */
  history?: JoinedText;
  /** Hashes and payloads that the host's attribute length limit cut. */
  uncut?: Record<string, string>;
  /** The span's times on a remote service's clock, which was not known when it started. */
  times?: { startTime: HrTime; endTime: HrTime; duration: HrTime };
}

const BINDING = Symbol.for('spanledger.binding');
type Bound = { [BINDING]?: Binding };

export function bindingOf(span: Span | object | undefined): Binding | undefined {
  return (span as Bound | undefined)?.[BINDING];
}

export function bind(span: object, binding: Binding): void {
  (span as Bound)[BINDING] = binding;
}

/** The policies of the processors that have not shut down. */
export const livePolicies = shared('policies', () => new Set<Policy>());

/** For problems that arise where no span says which processor is concerned. */
export const reportToAll: Report = (kind, message, cause) => {
  if (livePolicies.size === 0) warnOnce(kind, message);
  for (const policy of livePolicies) policy.report(kind, message, cause);
};

/** Runs tracing code so that a fault in it is reported and never reaches the application. */
export function guarded<T>(what: string, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    reportToAll('tracing_failed', `${what} could not be traced`, error);
    return undefined;
  }
}
