import { type Context, context, isSpanContextValid, type Link, type Span, TraceFlags, trace } from '@opentelemetry/api';
import { Spanledger } from '../../core/events/attributes.js';
import { MAX_CONTENT_BYTES } from '../../core/privacy/content.js';
import { currentActivity, currentTenant } from '../context/ambient.js';
import { warnOnce } from '../runtime/problems.js';
import type { Activity } from './activity.js';
import { OpenRuns } from './open-runs.js';
import { bindingOf, livePolicies, type Policy, reportToAll } from './policy.js';
import type { Source } from './source.js';

/** Where a span goes: under an activity, or wherever the calling code is. */
export interface Placement {
  parent?: Activity;
  context: Context;
  links?: Link[];
}

/** For spans that no processor of ours sees: no content, and nothing kept but the bound on open runs. */
const NO_PROCESSOR: Policy = {
  contentFor: () => undefined,
  switchedOff: new Set(['environment.config']),
  report: warnOnce,
  openRuns: new OpenRuns(warnOnce),
  agentConfigs: new Map(),
  evaluations: new Map(),
  attributeLimit: MAX_CONTENT_BYTES,
};

/** Places a span by the calling code's context. An agent under a finished run or another tenant starts a run. */
export function placeHere(isAgent: boolean, parent = currentActivity()): Placement {
  const active = context.active();
  if (!parent) return placeIn(active);
  // The application may have opened a span of its own inside the activity.
  const inner = bindingOf(trace.getSpan(active));
  const under = inner && inner.run === parent.run && inner.openedAt > parent.openedAt ? active : parent.context;
  const scope = currentTenant();
  const otherTenant = scope?.enteredIn === parent.run && scope.orgId !== parent.run.orgId;
  return isAgent && (parent.ended || otherTenant) ? placeIn(under) : { parent, context: under };
}

/** Under an unsampled parent a run starts its own trace, so that a caller's header cannot switch off the records. */
function placeIn(parentContext: Context): Placement {
  const caller = trace.getSpanContext(parentContext);
  if (!caller || !isSpanContextValid(caller) || caller.traceFlags & TraceFlags.SAMPLED)
    return { context: parentContext };
  return { context: trace.deleteSpan(parentContext), links: [{ context: caller }] };
}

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
