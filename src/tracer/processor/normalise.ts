import { GenAi, Spanledger } from '../../core/events/attributes.js';
import { eventTypesOf, MISSING_TENANT } from '../../core/events/decode.js';
import { contentOf } from '../../core/events/readers.js';
import { lineageOf, type TreeNode } from '../../core/genai/calls/tree.js';
import { routeHash } from '../../core/json/hash.js';
import type { SpanView } from '../../core/otlp/span-view.js';
import { filterLinksAndEvents, filterPromptKeys } from '../../core/privacy/allow-list.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import { filterEventContent, filterStatus } from '../../core/privacy/span-content.js';
import type { Binding } from '../context/binding.js';
import type { Policy } from '../context/policy.js';
import { hashContext } from '../recorder/hash-context.js';
import type { Recording } from '../recorder/recording.js';
import { adoptForeign, inheritNames } from './adopt.js';

const NOTHING: readonly unknown[] = [];

interface Provenance {
  binding: Binding | undefined;
  recording: Recording | undefined;
  node: TreeNode;
}

/** Puts back what the SDK's span could not hold. */
export function restoreRecorded(view: SpanView, recording: Recording | undefined): void {
  if (recording?.times) Object.assign(view, recording.times);
  if (recording) Object.assign(view.attributes, recording.attributes);
}

/** Gives the span our shape, and applies this processor's content policy to whatever has not been through it. */
export function normalise(view: SpanView, { binding, recording, node }: Provenance, policy: Policy): void {
  const { attributes } = view;
  // A direct call may be made by another library's agent.
  if (attributes[Spanledger.kind] === 'model' && attributes[GenAi.agentName] === undefined)
    inheritNames(view, lineageOf(node));
  if (recording && binding?.policy === policy) {
    // The application can reach a recorded span too, as the active span.
    filterOwnShape(view, recording.content, recording.captured);
    return;
  }
  const content = policy.contentFor(binding?.orgId);
  if (attributes[Spanledger.eventTypes] !== undefined) attributes[Spanledger.kind] ??= 'event';
  if (attributes[Spanledger.kind] === undefined) {
    adoptForeign(view, lineageOf(node), content, policy);
    return;
  }
  if (!recording && attributes[Spanledger.kind] === 'handoff') completeHandoff(view);
  const context = contentOf(attributes, Spanledger.handoffContext);
  const [layer = ''] = eventTypesOf(attributes);
  const allowed = policy.switchedOff.has(layer) ? undefined : content;
  filterOwnShape(view, allowed, NOTHING);
  filterEventContent(view, context, allowed, policy.customEvents);
}

/** The binding decides, so that baggage copied onto a span cannot choose its tenant. */
export function stampTenant(view: SpanView, orgId: string | undefined): void {
  if (orgId !== undefined) view.attributes[Spanledger.orgId] = orgId;
  else {
    view.remove(Spanledger.orgId);
    view.attributes[Spanledger.invalid] = MISSING_TENANT;
  }
}

function filterOwnShape(view: SpanView, content: ContentCapture | undefined, captured: readonly unknown[]): void {
  filterPromptKeys(view, content, captured);
  if (view.status.message && !captured.includes(view.status.message)) filterStatus(view, content);
  filterLinksAndEvents(view, content);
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
