import { Spanledger } from '../../core/events/attributes.js';
import { type AnyEvent, decodeSpan } from '../../core/events/decode.js';
import type { SpanRecord } from '../../core/events/span-record.js';
import { SeenSpans } from '../files/seen.js';
import type { Filter } from './filter.js';

export interface EventFilter extends Pick<Filter, 'from' | 'to'> {
  types?: readonly string[];
  orgs?: readonly string[];
}

/** Gives each event once, however often its span was delivered. */
export class DistinctEvents {
  readonly invalid = { count: 0, first: '' };
  readonly types = new Set<string>();
  readonly unmatchedOrgs: Set<string>;
  /** An event is a span, a tenant and a type, so a number for the last two makes a set of spans one of events. */
  readonly #tags = new Map<string, number>();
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
    if (invalid && this.#seen.add(span, this.#tagOf(org, ''))) {
      this.invalid.count++;
      this.invalid.first ||= `${where}: ${invalid}`;
    }
    const ids = repeatOf ? { traceId: span.traceId, spanId: repeatOf } : span;
    return events.filter(({ event_type: type }) => {
      this.types.add(type);
      return this.#seen.add(ids, this.#tagOf(org, type));
    });
  }

  #tagOf(org: string, type: string): number {
    const key = `${type} ${typeof org === 'string' ? org : ''}`;
    if (!this.#tags.has(key)) this.#tags.set(key, this.#tags.size);
    return this.#tags.get(key) as number;
  }

  #isInPeriod([seconds, nanos]: SpanRecord['endTime']): boolean {
    const { from = -Infinity, to = Infinity } = this.filter;
    const millis = seconds * 1000 + Math.floor(nanos / 1e6);
    return millis >= from && millis < to;
  }
}
