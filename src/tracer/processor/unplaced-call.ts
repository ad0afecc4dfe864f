import { isSpanContextValid } from '@opentelemetry/api';
import { Spanledger } from '../../core/events/attributes.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { SpanView } from '../../core/otlp/span-view.js';
import { bindingOf } from '../context/binding.js';
import { labelsFor } from '../context/labels.js';
import type { UnplacedCall } from '../context/policy.js';
import { tenantFor } from '../context/tenant.js';
import { stampTenant } from './normalise.js';
import { ownSpan } from './own-span.js';

/** The call as a span of its own, with the tenant and labels that a span would get if it started here. */
export function spanOfUnplaced(call: UnplacedCall, defaultOrgId: string | undefined): SpanView {
  const binding = bindingOf(call.parent);
  const parent = call.parent?.spanContext();
  const span = ownSpan('model', {
    parent: parent && isSpanContextValid(parent) ? parent : undefined,
    startTime: call.startTime,
    endTime: call.endTime,
    resource: (call.beside as unknown as FinishedSpan).resource,
    // Its event types follow from its kind.
    attributes: { ...call.attributes, ...labelsFor(binding, false), [Spanledger.eventTypes]: undefined },
  });
  const view = new SpanView(span);
  stampTenant(view, tenantFor(binding, false, defaultOrgId).orgId);
  return view;
}
