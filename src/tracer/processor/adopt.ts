import type { Attributes } from '@opentelemetry/api';
import { GenAi, Spanledger } from '../../core/events/attributes.js';
import { carriedTypes } from '../../core/events/readers.js';
import { kindIn, type Lineage } from '../../core/genai/calls/tree.js';
import { adoptSpan } from '../../core/genai/libraries/adopt.js';
import { gatherContent } from '../../core/genai/libraries/content.js';
import type { SpanView } from '../../core/otlp/span-view.js';
import { filterForeign } from '../../core/privacy/allow-list.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import { filterStatus } from '../../core/privacy/span-content.js';
import type { Policy } from '../context/policy.js';

/** Gives another library's span our shape, and applies the content policy to all of it. */
export function adoptForeign(
  view: SpanView,
  lineage: Lineage,
  tenantContent: ContentCapture | undefined,
  policy: Policy,
): void {
  // Baggage may have been copied onto the span, and must not set a price.
  takeOurKeys(view.attributes);
  const { kind, lostCounts } = adoptSpan(view);
  if (lostCounts) {
    const advice = 'raise spanLimits.attributeCountLimit, as sdkOptions does';
    policy.report(
      'usage_cut',
      `A span of ${view.instrumentationScope.name} lost its usage to the limit on attributes; ${advice}`,
    );
  }
  view.attributes[Spanledger.kind] = kindIn(lineage, kind);
  inheritNames(view, lineage);
  const enclosingId = lineage.enclosing?.outline?.spanId;
  if (enclosingId !== view.parentSpanId) view.attributes[Spanledger.enclosingSpanId] = enclosingId;

  const [layer = ''] = carriedTypes(kind, view.attributes);
  const content = policy.switchedOff.has(layer) ? undefined : tenantContent;
  if (content && kind !== 'step') gatherContent(view, kind);
  const ours = takeOurKeys(view.attributes);
  filterForeign(view, content);
  filterStatus(view, content);
  Object.assign(view.attributes, ours);
}

/** Calls take their agent and conversation from the spans above them. */
export function inheritNames({ attributes }: SpanView, { agentName, conversationId, purpose }: Lineage): void {
  const kind = attributes[Spanledger.kind];
  if (agentName && kind !== 'run' && kind !== 'agent') attributes[GenAi.agentName] ??= agentName;
  if (conversationId) attributes[GenAi.conversationId] ??= conversationId;
  if (purpose) attributes[Spanledger.purpose] ??= purpose;
}

function takeOurKeys(attributes: Attributes): Attributes {
  const ours: Attributes = {};
  for (const key in attributes) {
    if (!key.startsWith('spanledger.') || attributes[key] === undefined) continue;
    ours[key] = attributes[key];
    attributes[key] = undefined;
  }
  return ours;
}
