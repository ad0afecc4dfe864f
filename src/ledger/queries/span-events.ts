import { decodeSpan } from '../../core/events/decode.js';
import type { AgentEvent, EventOf } from '../../core/events/event.js';
import { durationNanos, type SpanRecord } from '../../core/events/span-record.js';

export const startOf = ({ startTime }: SpanRecord): number => startTime[0] * 1e3 + startTime[1] / 1e6;
export const durationOf = (span: SpanRecord): number => Math.max(0, durationNanos(span) / 1e6);
export const timeOf = (event: EventOf<string, unknown>): number => Number(event.timestamp_ns) / 1e6;

/** The inspector cannot have the application's schemas, so it shows the custom events that the processor accepted. */
export function eventsOf(span: SpanRecord, wants?: (type: string) => boolean): AgentEvent[] {
  return decodeSpan(span, { trustCustomEvents: true, wants }).events as AgentEvent[];
}
