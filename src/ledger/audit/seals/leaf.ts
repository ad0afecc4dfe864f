import { createHash, randomFillSync } from 'node:crypto';
import { Spanledger } from '../../../core/events/attributes.js';
import { nanosText, type SpanAttributes } from '../../../core/events/span-record.js';
import { isFinished } from '../../../core/genai/calls/facts.js';
import { nameOf } from '../../../core/genai/libraries/spellings.js';
import type { OtlpSpan } from '../../../core/otlp/read-json.js';
import { type Key, keyOf } from '../id-table.js';
import { digestOf } from './merkle.js';

// A slot is what the seals keep of a span: a key made of its ids, the start of its leaf, and its salt.
export const SLOT_BYTES = 24;
const [CHECK_AT, SALT_AT] = [8, 12];

const resourceDigests = new WeakMap<SpanAttributes, string>();

/**
 * A span as it was stored, before anything is made of it, so that no later release reads it otherwise. Seals of every
 * release rest on this text: a change to it needs a new version beside it.
 */
export function spanText(span: OtlpSpan): string {
  const { traceId, spanId, parentSpanId, name, status, attributes, resource, events } = span;
  // Thousands of spans share a resource.
  const ofResource = resourceDigests.get(resource) ?? digestOf(JSON.stringify(resource)).toString('base64');
  resourceDigests.set(resource, ofResource);
  return JSON.stringify([
    1,
    traceId,
    spanId,
    parentSpanId ?? '',
    name,
    nanosText(span.startTime),
    nanosText(span.endTime),
    status.code,
    status.message ?? '',
    attributes,
    span.droppedAttributesCount ?? 0,
    events?.map((event) => [event.name, String(event.time ?? ''), event.attributes]) ?? [],
    span.links ?? [],
    span.kind ?? 0,
    span.instrumentationScope?.name ?? '',
    ofResource,
  ]);
}

/** Once its salt is wiped, a leaf can confirm no guess at what the span held. */
export function leafOf(text: string, slots: Buffer, at: number): Buffer {
  return createHash('sha256')
    .update(slots.toString('base64', at + SALT_AT, at + SLOT_BYTES) + text)
    .digest();
}

const salts = Buffer.alloc(1024 * SLOT_BYTES);
let usedSalts = salts.length;

/** Writes a new slot for the span, and gives its leaf. */
export function fillSlot(span: OtlpSpan, slots: Buffer, at: number): Buffer {
  if (usedSalts === salts.length) {
    randomFillSync(salts);
    usedSalts = 0;
  }
  salts.copy(slots, at, usedSalts, usedSalts + SLOT_BYTES);
  usedSalts += SLOT_BYTES;
  const [high, low] = keyOf(span.traceId, span.spanId);
  const leaf = leafOf(spanText(span), slots, at);
  slots.writeInt32BE(high, at);
  slots.writeInt32BE(low, at + 4);
  slots.writeInt32BE(leaf.readInt32BE(), at + CHECK_AT);
  return leaf;
}

export const keyInSlot = (slots: Buffer, at: number): Key => [slots.readInt32BE(at), slots.readInt32BE(at + 4)];

/** Tells the copies of a span apart. It is no proof: that is the digest over the leaves. */
export const fitsSlot = (leaf: Buffer, slots: Buffer, at: number): boolean =>
  leaf.readInt32BE() === slots.readInt32BE(at + CHECK_AT);

/** The tenant that a span has whatever else is in its trace. */
export function ownTenantOf({ attributes, resource }: OtlpSpan): string | undefined {
  return (
    nameOf(resource[Spanledger.senderOrgId]) ??
    nameOf(attributes[Spanledger.orgId]) ??
    (isFinished(attributes) ? undefined : nameOf(resource[Spanledger.orgId]))
  );
}
