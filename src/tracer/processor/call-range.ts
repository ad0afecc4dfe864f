import { randomBytes } from 'node:crypto';
import { type HrTime, SpanKind, SpanStatusCode, TraceFlags } from '@opentelemetry/api';
import { Spanledger } from '../../core/events/attributes.js';
import type { FinishedSpan, SpanResource } from '../../core/otlp/span.js';
import { SCOPE_NAME } from '../recorder/source.js';

const SECONDS_A_DAY = 86_400;

export const randomId = (bytes: number): string => randomBytes(bytes).toString('hex');

export const dayOf = ([seconds]: HrTime): number => Math.floor(seconds / SECONDS_A_DAY);
const isBefore = (one: HrTime, other: HrTime): boolean => (one[0] - other[0] || one[1] - other[1]) < 0;

/** Consecutive calls of one writer and tenant. They end within one UTC day, so a reader of some days finds no false gap. */
export class CallRange {
  readonly #first: number;
  readonly #resource: SpanResource;
  #last: number;
  #earliest: HrTime;
  #latest: HrTime;

  constructor(number: number, { endTime, resource }: FinishedSpan) {
    this.#first = this.#last = number;
    this.#earliest = this.#latest = endTime;
    this.#resource = resource;
  }

  /** Takes in the next call, unless that ended on another day. */
  extend({ endTime }: FinishedSpan): boolean {
    if (dayOf(endTime) !== dayOf(this.#earliest)) return false;
    this.#last++;
    if (isBefore(endTime, this.#earliest)) this.#earliest = endTime;
    if (isBefore(this.#latest, endTime)) this.#latest = endTime;
    return true;
  }

  toSpan(orgId: string, writer: string): FinishedSpan {
    const context = { traceId: randomId(16), spanId: randomId(8), traceFlags: TraceFlags.SAMPLED };
    const [seconds, nanos] = [this.#latest[0] - this.#earliest[0], this.#latest[1] - this.#earliest[1]];
    return {
      name: 'call_range',
      kind: SpanKind.INTERNAL,
      spanContext: () => context,
      startTime: this.#earliest,
      endTime: this.#latest,
      duration: nanos < 0 ? [seconds - 1, nanos + 1e9] : [seconds, nanos],
      ended: true,
      status: { code: SpanStatusCode.UNSET },
      attributes: {
        [Spanledger.kind]: 'call_range',
        [Spanledger.orgId]: orgId,
        [Spanledger.eventTypes]: [],
        [Spanledger.callWriter]: writer,
        [Spanledger.callFirst]: this.#first,
        [Spanledger.callLast]: this.#last,
      },
      links: [],
      events: [],
      resource: this.#resource,
      instrumentationScope: { name: SCOPE_NAME },
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    };
  }
}
