import type { HrTime } from '@opentelemetry/api';
import { Spanledger } from '../../core/events/attributes.js';
import type { FinishedSpan, SpanResource } from '../../core/otlp/span.js';
import { ownSpan } from './own-span.js';

const SECONDS_A_DAY = 86_400;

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
    const attributes = {
      [Spanledger.orgId]: orgId,
      [Spanledger.callWriter]: writer,
      [Spanledger.callFirst]: this.#first,
      [Spanledger.callLast]: this.#last,
    };
    return ownSpan('call_range', {
      startTime: this.#earliest,
      endTime: this.#latest,
      resource: this.#resource,
      attributes,
    });
  }
}
