import { isSpanContextValid, type Span } from '@opentelemetry/api';
import { bindingOf } from '../context/binding.js';
import { OpenRuns } from '../context/open-runs.js';
import { PendingEvaluations } from '../context/pending-evaluations.js';
import { livePolicies, type Policy } from '../context/policy.js';
import { warnOnce } from '../runtime/problems.js';
import type { Source } from './source.js';

/** For spans that no processor of ours sees: no content, and nothing kept but the bound on open runs. */
const NO_PROCESSOR: Policy = {
  contentFor: () => undefined,
  switchedOff: new Set(['environment.config']),
  report: warnOnce,
  openRuns: new OpenRuns(warnOnce),
  agentConfigs: new Map(),
  evaluations: new PendingEvaluations(),
};

/** The policy for a run whose first span this is. Reports why, if the run will not be recorded. */
export function policyFor(span: Span, source: Source): Policy {
  const policy = bindingOf(span)?.policy;
  if (policy) {
    source.lastPolicy = policy;
    return policy;
  }
  if (!span.isRecording() && isSpanContextValid(span.spanContext()) && livePolicies.size > 0) {
    source.report(
      'run_not_sampled',
      "An agent run was dropped, with its costs, by a tracer that is not the OpenTelemetry SDK's own; use sdkOptions() or keepAgentRuns()",
    );
  } else {
    source.report(
      'no_processor',
      'No AgentEventProcessor is registered on the tracer provider, or tracing is suppressed, so agent runs give no events',
    );
  }
  return NO_PROCESSOR;
}
