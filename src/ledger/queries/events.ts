import { Spanledger } from '../../core/events/attributes.js';
import { type AnyEvent, decodeSpan } from '../../core/events/decode.js';
import type { SpanRecord } from '../../core/events/span-record.js';
import { SeenSpans } from '../files/seen.js';
import type { Filter } from './filter.js';

const INVALID = -1;

export interface EventFilter extends Pick<Filter, 'from' | 'to'> {
  types?: readonly string[];
  orgs?: readonly string[];
}

/** Gives each event once, however often its span was delivered. */
export class DistinctEvents {
  readonly invalid = { count: 0, first: '' };
  /** An event id is a span and a type, so a number for each type makes a set of spans one of event ids. */
  readonly typeTags = new Map<string, number>();
  readonly unmatchedOrgs: Set<string>;
  readonly #seen = new SeenSpans();

  constructor(private readonly filter: EventFilter) {
    this.unmatchedOrgs = new Set(filter.orgs);
  }

  /** `repeatOf` is another span of the same call. An event that one of the two has given is not given again. */
  of(span: SpanRecord, where: string, repeatOf?: string): AnyEvent[] {
    const { types, orgs } = this.filter;
    const org = span.attributes[Spanledger.orgId] as string;
    if (orgs && !orgs.includes(org)) return [];
    this.unmatchedOrgs.delete(org);
    const [startsWithin, endsWithin] = [this.#isInPeriod(span.startTime), this.#isInPeriod(span.endTime)];
    if (!startsWithin && !endsWithin) return [];

    const wants = (type: string): boolean =>
      (types?.includes(type) ?? true) && (type === 'agent.input' ? startsWithin : endsWithin);
    const { events, invalid } = decodeSpan(span, { trustCustomEvents: true, wants });
    if (invalid && this.#seen.add(span, INVALID)) {
      this.invalid.count++;
      this.invalid.first ||= `${where}: ${invalid}`;
    }
    const ids = repeatOf ? { traceId: span.traceId, spanId: repeatOf } : span;
    return events.filter(({ event_type: type }) => {
      if (!this.typeTags.has(type)) this.typeTags.set(type, this.typeTags.size);
      return this.#seen.add(ids, this.typeTags.get(type));
    });
  }

  #isInPeriod([seconds, nanos]: SpanRecord['endTime']): boolean {
    const { from = -Infinity, to = Infinity } = this.filter;
    const millis = seconds * 1000 + Math.floor(nanos / 1e6);
    return millis >= from && millis < to;
  }
}
