import { Spanledger } from '../../core/events/attributes.js';
import { eventTypesOf, MISSING_TENANT } from '../../core/events/decode.js';
import { contentOf, hasUsage } from '../../core/events/readers.js';
import { adoptForeign } from '../../core/genai/libraries/adopt.js';
import { hashContext, routeHash } from '../../core/json/hash.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { SpanView } from '../../core/otlp/span-view.js';
import type { PriceBook } from '../../core/pricing/price-book.js';
import { filterPromptKeys } from '../../core/privacy/allow-list.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import { filterEventContent, filterSpanEvents, filterStatus } from '../../core/privacy/span-content.js';
import type { Binding, Policy } from '../recorder/policy.js';
import type { Run } from '../recorder/run.js';
import type { Lineage } from './lineage.js';

const NOTHING: readonly unknown[] = [];

/** The view of an agent span with its tenant stamped and this processor's content policy applied. */
export function normalise(
  span: FinishedSpan,
  binding: Binding | undefined,
  lineage: Lineage | undefined,
  policy: Policy,
): SpanView {
  const view = new SpanView(span);
  const orgId = binding?.orgId;
  const recordedHere = binding?.recorded && binding.policy === policy;
  const content = recordedHere ? (binding.run as Run).content : policy.contentFor(orgId);
  if (binding?.times) Object.assign(view, binding.times);
  view.history = binding?.history;
  if (binding?.uncut) Object.assign(view.attributes, binding.uncut);

  if (!binding?.recorded && view.attributes[Spanledger.eventTypes] !== undefined)
    view.attributes[Spanledger.kind] ??= 'event';

  if (view.attributes[Spanledger.kind] === undefined) adoptForeign(view, lineage, content, policy.switchedOff);
  // The application can reach a recorded span too, as the active span.
  else if (recordedHere) filterOwnShape(view, content, binding.captured);
  else {
    if (!binding?.recorded && view.attributes[Spanledger.kind] === 'handoff') completeHandoff(view);
    const context = contentOf(view.attributes, Spanledger.handoffContext);
    const [layer = ''] = eventTypesOf(view.attributes);
    const allowed = policy.switchedOff.has(layer) ? undefined : content;
    filterOwnShape(view, allowed, NOTHING);
    filterEventContent(view, context, allowed, policy);
  }

  // The binding decides, so that baggage copied onto a span cannot choose its tenant.
  if (orgId !== undefined) view.attributes[Spanledger.orgId] = orgId;
  else {
    view.remove(Spanledger.orgId);
    view.attributes[Spanledger.invalid] = MISSING_TENANT;
  }
  return view;
}

function filterOwnShape(view: SpanView, content: ContentCapture | undefined, captured: readonly unknown[]): void {
  filterPromptKeys(view, content, captured);
  if (view.status.message && !captured.includes(view.status.message)) filterStatus(view, content);
  filterSpanEvents(view, content);
}

/** Prices the view, and lists the event types that it carries. */
export function account(view: SpanView, policy: Policy, prices: PriceBook): void {
  const { attributes } = view;
  if (attributes[Spanledger.kind] === 'model' && hasUsage(attributes)) {
    try {
      const price = prices.price(view);
      if (price) {
        attributes[Spanledger.costUsd] = price.usd;
        attributes[Spanledger.priceTable] = price.table;
      }
    } catch (error) {
      policy.report('pricing_failed', 'A model call could not be priced', error);
    }
  }
  const types = eventTypesOf(attributes) as string[];
  attributes[Spanledger.eventTypes] =
    policy.switchedOff.size > 0 ? types.filter((type) => !policy.switchedOff.has(type)) : types;
}

/** Hashes a hand-made handoff, before the content policy touches its context. */
function completeHandoff({ attributes }: SpanView): void {
  if (attributes[Spanledger.payload] !== undefined) return;
  const context = contentOf(attributes, Spanledger.handoffContext);
  const reason = contentOf(attributes, Spanledger.handoffReason);
  attributes[Spanledger.handoffHash] ??= hashContext(context);
  attributes[Spanledger.handoffPrivacy] ??= context === undefined ? 'hashed' : 'cleartext';
  attributes[Spanledger.handoffRouteHash] ??= routeHash(
    String(attributes[Spanledger.handoffFrom]),
    String(attributes[Spanledger.handoffTo]),
    String(reason ?? ''),
  );
}
