import { Ledger } from '../events/attributes.js';
import { eventTypesOf, MISSING_TENANT } from '../events/decode.js';
import { hashContext, routeHash } from '../events/hash.js';
import { contentOf, hasUsage } from '../events/readers.js';
import type { FinishedSpan } from '../export/span.js';
import type { PriceBook } from '../pricing/price-book.js';
import type { ContentCapture } from '../record/content.js';
import type { Binding, Policy } from '../record/policy.js';
import type { Run } from '../record/run.js';
import { adoptForeign } from './foreign/adopt.js';
import { filterPromptKeys } from './foreign/allow-list.js';
import type { Lineage } from './foreign/lineage.js';
import { SpanView } from './span-view.js';
import { filterEventContent, filterSpanEvents, filterStatus } from './view-content.js';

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

  if (!binding?.recorded && view.attributes[Ledger.eventTypes] !== undefined) view.attributes[Ledger.kind] ??= 'event';

  if (view.attributes[Ledger.kind] === undefined) adoptForeign(view, lineage, content, policy.switchedOff);
  // The application can reach a recorded span too, as the active span.
  else if (recordedHere) filterOwnShape(view, content, binding.captured);
  else {
    if (!binding?.recorded && view.attributes[Ledger.kind] === 'handoff') completeHandoff(view);
    const context = contentOf(view.attributes, Ledger.handoffContext);
    const [layer = ''] = eventTypesOf(view.attributes);
    const allowed = policy.switchedOff.has(layer) ? undefined : content;
    filterOwnShape(view, allowed, NOTHING);
    filterEventContent(view, context, allowed, policy);
  }

  // The binding decides, so that baggage copied onto a span cannot choose its tenant.
  if (orgId !== undefined) view.attributes[Ledger.orgId] = orgId;
  else {
    view.remove(Ledger.orgId);
    view.attributes[Ledger.invalid] = MISSING_TENANT;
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
  if (attributes[Ledger.kind] === 'model' && hasUsage(attributes)) {
    try {
      const price = prices.price(view);
      if (price) {
        attributes[Ledger.costUsd] = price.usd;
        attributes[Ledger.priceTable] = price.table;
      }
    } catch (error) {
      policy.report('pricing_failed', 'A model call could not be priced', error);
    }
  }
  const types = eventTypesOf(attributes) as string[];
  attributes[Ledger.eventTypes] =
    policy.switchedOff.size > 0 ? types.filter((type) => !policy.switchedOff.has(type)) : types;
}

/** Hashes a hand-made handoff, before the content policy touches its context. */
function completeHandoff({ attributes }: SpanView): void {
  if (attributes[Ledger.payload] !== undefined) return;
  const context = contentOf(attributes, Ledger.handoffContext);
  const reason = contentOf(attributes, Ledger.handoffReason);
  attributes[Ledger.handoffHash] ??= hashContext(context);
  attributes[Ledger.handoffPrivacy] ??= context === undefined ? 'hashed' : 'cleartext';
  attributes[Ledger.handoffRouteHash] ??= routeHash(
    String(attributes[Ledger.handoffFrom]),
    String(attributes[Ledger.handoffTo]),
    String(reason ?? ''),
  );
}
