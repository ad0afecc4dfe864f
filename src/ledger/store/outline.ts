import { CONTENT_FIELDS, ERROR_TYPE, Spanledger, USER_ID } from '../../core/events/attributes.js';
import { isCallRange } from '../../core/events/call-numbers.js';
import { decodeSpan, MISSING_TENANT } from '../../core/events/decode.js';
import type { AgentEvent } from '../../core/events/event.js';
import { labelsOf } from '../../core/events/labels.js';
import { runStatusOf } from '../../core/events/readers.js';
import { durationNanos, type SpanAttributes, type SpanRecord } from '../../core/events/span-record.js';
import type { SpanFacts } from '../../core/genai/calls/facts.js';
import { normaliseSpan } from '../../core/normalise/span.js';
import type { OtlpSpan } from '../../core/otlp/read-json.js';
import { PriceBook } from '../../core/pricing/price-book.js';
import { textOf } from '../files/text-of.js';
import { type Charge, chargeOf, type Reprice } from './charge.js';

const PREVIEW_LENGTH = 200;
const SUMMARISED = new Set(['agent.input', 'policy.violation', 'evaluation.result']);

/** Prices the calls that our processor has not. */
export const LIST_PRICES = new PriceBook();

/** A request: the id of its file, and its position there. */
export interface RequestAddress {
  file: number;
  position: number;
}

export interface Reading extends RequestAddress {
  orgDefault?: string;
  reprice?: Reprice;
}

export interface Score {
  judge: string;
  node: string;
  /** Absent if the judge failed. */
  value?: number;
}

/** All that the index keeps of a span, as JSON. The rest is read from its request when someone looks. */
export interface Outline extends SpanFacts, RequestAddress {
  /** `parentId` is the nearest agent span above. This is the parent, if that is another. */
  directParentId?: string;
  name: string;
  status: string;
  errorType?: string;
  duration: number;
  /** In whole Unix milliseconds. It decides the span's day. */
  ended: number;
  /** A JSON object. */
  labels?: string;
  /** The tenant of a raw span that gets none from itself or from above. */
  orgDefault?: string;
  /** The tenant whose token sent it, if the token is for one. */
  sender?: string;
  /** Our recorder marks its runs, so its other agents are known to be inside one. */
  recorded?: boolean;
  workflow?: boolean;
  /** The stored id of a run's start record. It stands in for the root, under the root's id, until that arrives. */
  standsIn?: string;
  /** The span whose real end this one tells. */
  lateEndOf?: string;
  hasContent?: boolean;
  preview?: string;
  /** It gives no event. */
  invalid?: boolean;
  charge?: Charge;
  /** Set once the trace is resolved, if the span only repeats or sums up others. */
  isRepeat?: boolean;
  /** Likewise, if another span names the call or has its bill: the one event of the call that is left to this one. */
  gives?: 'model.invoke' | 'cost.record';
  /** The span that names the call which this one is billed for. */
  repeatOf?: string;
  violation?: boolean;
  score?: Score;
  /** A call's number, or the range of a range record. */
  numbers?: { writer: string; first: number; last?: number };
  /** For a commit or a run of an AG-UI thread. */
  thread?: { scope?: string };
}

export const endedOf = ({ endTime }: SpanRecord): number => endTime[0] * 1000 + Math.floor(endTime[1] / 1e6);

export const senderOf = ({ resource }: OtlpSpan): string | undefined => textOf(resource[Spanledger.senderOrgId]);

/** Gives a raw span our shape, in place. */
export function outlineOf(span: OtlpSpan, { file, position, orgDefault, reprice }: Reading): Outline {
  const outline = normaliseSpan(span, { prices: LIST_PRICES }) as Outline;
  const { attributes } = span;
  outline.file = file;
  outline.position = position;
  outline.sender = senderOf(span);
  outline.name = span.name;
  outline.status = textOf(runStatusOf(span)) ?? 'incomplete';
  outline.errorType = textOf(attributes[ERROR_TYPE]);
  outline.duration = Math.max(0, durationNanos(span) / 1e6);
  outline.ended = endedOf(span);
  if (outline.parentId !== span.parentSpanId) outline.directParentId = span.parentSpanId;
  if (outline.origin !== 'finished') outline.orgDefault = textOf(span.resource[Spanledger.defaultOrgId]) ?? orgDefault;
  if (outline.kind === undefined && attributes[Spanledger.eventTypes] === undefined) return outline;

  if (attributes[Spanledger.runStatus] !== undefined) outline.recorded = true;
  if (attributes[Spanledger.subtype] === 'trace') outline.workflow = true;
  if (span.status.message || hasContent(attributes)) outline.hasContent = true;
  outline.lateEndOf = textOf(attributes[Spanledger.lateEndOf]);
  outline.numbers = numbersOf(attributes);
  outline.thread = threadOf(outline, attributes);
  outline.labels = labelsText(attributes);
  addEvents(outline, span, reprice);
  if (outline.kind === 'run_start') standIn(outline);
  return outline;
}

function standIn(outline: Outline): void {
  const spanId = outline.parentId ?? outline.spanId;
  const name = outline.agentName ?? outline.name;
  Object.assign(outline, {
    kind: 'run',
    spanId,
    parentId: undefined,
    name,
    status: 'incomplete',
    standsIn: outline.spanId,
  });
}

function hasContent(attributes: SpanAttributes): boolean {
  for (const key in attributes) if (CONTENT_FIELDS.has(key)) return true;
  return false;
}

/** Other libraries name the end user only as the conventions do. */
function labelsText(attributes: SpanAttributes): string | undefined {
  const labels = labelsOf(attributes);
  const user = textOf(attributes[USER_ID]);
  return JSON.stringify(user && labels?.user === undefined ? { ...labels, user } : labels);
}

function addEvents(outline: Outline, span: SpanRecord, reprice: Reprice | undefined): void {
  const isWhole = span.attributes[Spanledger.payload] !== undefined;
  const wants = (type: string): boolean => SUMMARISED.has(type) || (isWhole && type !== 'agent.output');
  // A span without a tenant gives no event, but the money was spent. It may also get a tenant from above.
  const decoded = decodeSpan(outline.orgId ? span : withTenant(span), { trustCustomEvents: true, wants });
  if (decoded.invalid) {
    outline.invalid = true;
    return;
  }
  const events = decoded.events as AgentEvent[];
  outline.charge = chargeOf(span, isWhole ? events : undefined, reprice);
  for (const { event_type: type, payload } of events) {
    if (type === 'policy.violation') outline.violation = true;
    else if (type === 'tool.call') outline.toolName = payload.tool.name;
    else if (type === 'evaluation.result') {
      const { name, node_key, score, success } = payload.evaluation;
      outline.score = { judge: name, node: node_key, value: success ? score : undefined };
    } else if (type === 'agent.input' && payload.content.message) {
      // A slice would keep the whole prompt alive; bytes make a copy.
      outline.preview = Buffer.from(payload.content.message.slice(0, PREVIEW_LENGTH)).toString();
      outline.hasContent = true;
    }
  }
}

function withTenant(span: SpanRecord): SpanRecord {
  const attributes = { ...span.attributes, [Spanledger.orgId]: 'none' } as SpanAttributes;
  // The processor empties the event types of an invalid span. The message has changed between releases.
  if (textOf(attributes[Spanledger.invalid])?.startsWith(MISSING_TENANT.slice(0, 'org_id: the span has no'.length))) {
    attributes[Spanledger.invalid] = attributes[Spanledger.eventTypes] = undefined;
  }
  return { ...span, attributes };
}

export function numbersOf(attributes: SpanAttributes): Outline['numbers'] {
  const writer = textOf(attributes[Spanledger.callWriter]);
  const isNumber = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) > 0;
  const first = attributes[isCallRange(attributes) ? Spanledger.callFirst : Spanledger.callNumber];
  if (!writer || !isNumber(first)) return undefined;
  if (!isCallRange(attributes)) return { writer, first };
  const last = attributes[Spanledger.callLast];
  return isNumber(last) && last >= first ? { writer, first, last } : undefined;
}

function threadOf({ layer, kind, orgId, conversationId }: Outline, attributes: SpanAttributes): Outline['thread'] {
  if (layer !== 'ag_ui' || !orgId || !conversationId) return undefined;
  if (kind !== 'state' && kind !== 'run' && !attributes[Spanledger.sourceEvents]) return undefined;
  return { scope: textOf(attributes[Spanledger.stateScope]) };
}
