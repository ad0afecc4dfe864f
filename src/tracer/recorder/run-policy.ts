import { isSpanContextValid, type Span } from '@opentelemetry/api';
import { Spanledger } from '../../core/events/attributes.js';
import { MAX_CONTENT_BYTES } from '../../core/privacy/content.js';
import { bindingOf } from '../context/binding.js';
import { OpenRuns } from '../context/open-runs.js';
import { PendingEvaluations } from '../context/pending-evaluations.js';
import { livePolicies, type Policy } from '../context/policy.js';
import { reportToAll, warnOnce } from '../runtime/problems.js';
import type { Source } from './source.js';

/** For spans that no processor of ours sees: no content, and nothing kept but the bound on open runs. */
const NO_PROCESSOR: Policy = {
  contentFor: () => undefined,
  switchedOff: new Set(['environment.config']),
  report: warnOnce,
  openRuns: new OpenRuns(warnOnce),
  agentConfigs: new Map(),
  evaluations: new PendingEvaluations(),
  attributeLimit: MAX_CONTENT_BYTES,
};

/** The policy for a run whose first span this is. Reports why, if the run will not be recorded. */
export function policyFor(span: Span, source: Source, kind: string): Policy {
  const policy = bindingOf(span)?.policy;
  if (policy) {
    source.lastPolicy = policy;
    policy.attributeLimit ??= measureAttributeLimit(span, kind);
    return policy;
  }
  if (!span.isRecording() && isSpanContextValid(span.spanContext()) && livePolicies.size > 0) {
    const report = source.lastPolicy && livePolicies.has(source.lastPolicy) ? source.lastPolicy.report : reportToAll;
    report('run_not_sampled', 'The sampler dropped an agent run, with its costs; wrap the sampler in keepAgentRuns()');
  } else {
    reportToAll(
      'no_processor',
      'No AgentEventProcessor is registered on the tracer provider, so agent runs give no events',
    );
  }
  return NO_PROCESSOR;
}

/** The SDK does not publish its limit, and cuts without saying so; one long value shows it. */
function measureAttributeLimit(span: Span, kind: string): number {
  span.setAttribute(Spanledger.kind, 'x'.repeat(MAX_CONTENT_BYTES));
  const kept = (span as Span & { attributes: Record<string, string> }).attributes[Spanledger.kind];
  span.setAttribute(Spanledger.kind, kind);
  return kept?.length ?? MAX_CONTENT_BYTES;
}
