import { randomBytes } from 'node:crypto';
import { type SpanContext, SpanKind, SpanStatusCode, TraceFlags } from '@opentelemetry/api';
import { type Kind, Spanledger } from '../../core/events/attributes.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { SCOPE_NAME } from '../recorder/source.js';

type Fields = Pick<FinishedSpan, 'startTime' | 'endTime' | 'resource' | 'attributes'> & { parent?: SpanContext };

export const randomId = (bytes: number): string => randomBytes(bytes).toString('hex');

/** A span without events that the processor makes for readers. It goes to our exporter alone, and not through the SDK. */
export function ownSpan(kind: Kind, { parent, startTime, endTime, resource, attributes }: Fields): FinishedSpan {
  const context = { traceId: parent?.traceId ?? randomId(16), spanId: randomId(8), traceFlags: TraceFlags.SAMPLED };
  const [seconds, nanos] = [endTime[0] - startTime[0], endTime[1] - startTime[1]];
  return {
    name: kind,
    kind: SpanKind.INTERNAL,
    spanContext: () => context,
    parentSpanContext: parent,
    startTime,
    endTime,
    duration: nanos < 0 ? [seconds - 1, nanos + 1e9] : [seconds, nanos],
    ended: true,
    status: { code: SpanStatusCode.UNSET },
    attributes: { [Spanledger.kind]: kind, [Spanledger.eventTypes]: [], ...attributes },
    links: [],
    events: [],
    resource,
    instrumentationScope: { name: SCOPE_NAME },
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  };
}
