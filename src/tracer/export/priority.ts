import type { Attributes } from '@opentelemetry/api';
import { CONTENT_FIELDS, GenAi, Spanledger } from '../../core/events/attributes.js';
import { isCallOrRange } from '../../core/events/call-numbers.js';
import { kindOf } from '../../core/events/span-record.js';
import { byKey } from '../../core/genai/libraries/recognise.js';
import { isObject, parseOrKeep } from '../../core/json/json.js';

/** What a full queue gives up, lowest first. Spool files have these numbers in their names. */
export const Priority = { ordinary: 0, content: 1, agent: 2, call: 3 } as const;

/** Other libraries keep content under any key, so a longer text than this is taken for it. */
const MAX_LABEL_LENGTH = 256;
const MESSAGE_KEY = /(^|\.)(prompt|completion|input_messages|output_messages)\.\d/;
const MESSAGES_IN_PAYLOAD = /"(input_messages|output_message)":/;
const GEN_AI_KEYS: ReadonlySet<string> = new Set(Object.values(GenAi));

const isContentKey = byKey((key) => CONTENT_FIELDS.has(key) || MESSAGE_KEY.test(key));

/** What the order depends on, whether the span is an object or is encoded. */
export interface RankedSpan {
  readonly attributes: Attributes;
  readonly events: readonly unknown[];
}

/** The spans that are left after shedding, and what it cost. */
export interface Shed<Span> {
  kept: Span[];
  /** The lowest among those kept. */
  priority: number;
  dropped: number;
  contentDropped: number;
}

/** The priority of the first thing that the span would lose: its content, or else itself. */
export function priorityOf({ attributes, events }: RankedSpan): number {
  const isCall = isCallOrRange(attributes);
  if (!isCall && kindOf(attributes) === undefined) return Priority.ordinary;
  if (events.length > 0 || hasMessagesInPayload(attributes)) return Priority.content;
  for (const key in attributes) if (isContent(key, attributes[key])) return Priority.content;
  return isCall ? Priority.call : Priority.agent;
}

/** The oldest of those with the lowest priority, from a list that is oldest first. */
export function nextToShed<Item extends { priority: number }>(items: Item[]): Item | undefined {
  let next: Item | undefined;
  for (const item of items) if (!next || item.priority < next.priority) next = item;
  return next;
}

/** Gives up all that has `priority` or less. `rebuild` copies a span with other attributes, and without its events. */
export function shed<Span extends RankedSpan>(
  spans: Span[],
  priority: number,
  rebuild: (span: Span, attributes: Attributes) => Span,
): Shed<Span> {
  const result: Shed<Span> = { kept: [], priority: Priority.call, dropped: 0, contentDropped: 0 };
  for (const span of spans) {
    const losesContent = priority >= Priority.content && priorityOf(span) === Priority.content;
    const rest = losesContent ? rebuild(span, withoutContent(span.attributes)) : span;
    const restPriority = priorityOf(rest);
    if (restPriority <= priority) {
      result.dropped++;
      continue;
    }
    result.kept.push(rest);
    result.priority = Math.min(result.priority, restPriority);
    if (losesContent) result.contentDropped++;
  }
  return result;
}

function isContent(key: string, value: unknown): boolean {
  if (value === undefined) return false;
  if (isContentKey(key)) return true;
  const isLong = typeof value === 'string' && value.length > MAX_LABEL_LENGTH;
  return isLong && !key.startsWith('spanledger.') && !GEN_AI_KEYS.has(key);
}

/** An emitted call has its messages inside its payload. */
function hasMessagesInPayload(attributes: Attributes): boolean {
  const text = attributes[Spanledger.payload];
  if (typeof text !== 'string' || attributes[Spanledger.contentDropped]) return false;
  return [attributes[Spanledger.eventTypes]].flat().includes('model.invoke') && MESSAGES_IN_PAYLOAD.test(text);
}

function withoutContent(attributes: Attributes): Attributes {
  const rest = Object.fromEntries(Object.entries(attributes).filter(([key, value]) => !isContent(key, value)));
  const payload = hasMessagesInPayload(attributes) && parseOrKeep(String(attributes[Spanledger.payload]));
  if (isObject(payload)) {
    rest[Spanledger.payload] = JSON.stringify({ ...payload, input_messages: undefined, output_message: undefined });
  }
  if (attributes[Spanledger.handoffContext] !== undefined) rest[Spanledger.handoffPrivacy] = 'hashed';
  rest[Spanledger.contentDropped] = true;
  return rest;
}
