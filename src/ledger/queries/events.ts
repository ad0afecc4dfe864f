import { type AnyEvent, decodeSpan } from '../../core/events/decode.js';
import type { SpanRecord } from '../../core/events/span-record.js';
import { SeenSpans } from '../files/seen.js';

const INVALID = -1;

/** Gives each event once, however often its span was delivered. */
export class DistinctEvents {
  readonly invalid = { count: 0, first: '' };
  /** An event id is a span and a type, so a number for each type makes a set of spans one of event ids. */
  readonly typeTags = new Map<string, number>();
  readonly #seen = new SeenSpans();

  constructor(readonly wants?: (type: string) => boolean) {}

  of(span: SpanRecord, where: string): AnyEvent[] {
    const { events, invalid } = decodeSpan(span, { trustCustomEvents: true, wants: this.wants });
    if (invalid && this.#seen.add(span, INVALID)) {
      this.invalid.count++;
      this.invalid.first ||= `${where}: ${invalid}`;
    }
    return events.filter(({ event_type: type }) => {
      if (!this.typeTags.has(type)) this.typeTags.set(type, this.typeTags.size);
      return this.#seen.add(span, this.typeTags.get(type));
    });
  }
}
