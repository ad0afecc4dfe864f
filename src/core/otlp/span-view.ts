import type { Attributes, HrTime, Link, SpanContext, SpanKind, SpanStatus } from '@opentelemetry/api';
import type { SpanRecord } from '../events/span-record.js';
import type { FinishedSpan, SpanEvent, SpanResource } from './span.js';

/** An editable copy of a span, which is both exported and decoded. Other processors keep seeing the original. */
export class SpanView implements FinishedSpan, SpanRecord {
  name: string;
  attributes: Attributes;
  status: SpanStatus;
  events: SpanEvent[];
  links: Link[];
  readonly kind: SpanKind;
  readonly parentSpanContext: SpanContext | undefined;
  readonly startTime: HrTime;
  readonly endTime: HrTime;
  readonly duration: HrTime;
  readonly ended = true;
  readonly resource: SpanResource;
  readonly instrumentationScope: FinishedSpan['instrumentationScope'];
  readonly droppedAttributesCount: number;
  readonly droppedEventsCount: number;
  readonly droppedLinksCount: number;
  readonly #spanContext: SpanContext;

  constructor(span: FinishedSpan) {
    this.#spanContext = span.spanContext();
    this.name = span.name;
    // Not a spread: V8 would make new hidden classes for the keys added to each copy, which doubles the cost of a span.
    this.attributes = Object.assign({}, span.attributes);
    this.status = span.status;
    this.events = span.events;
    this.links = span.links;
    this.kind = span.kind;
    this.parentSpanContext = span.parentSpanContext;
    this.startTime = span.startTime;
    this.endTime = span.endTime;
    this.duration = span.duration;
    this.resource = span.resource;
    this.instrumentationScope = span.instrumentationScope;
    this.droppedAttributesCount = span.droppedAttributesCount;
    this.droppedEventsCount = span.droppedEventsCount;
    this.droppedLinksCount = span.droppedLinksCount;
  }

  get traceId(): string {
    return this.#spanContext.traceId.toLowerCase();
  }

  get spanId(): string {
    return this.#spanContext.spanId;
  }

  get parentSpanId(): string | undefined {
    return this.parentSpanContext?.spanId.toLowerCase();
  }

  spanContext(): SpanContext {
    return this.#spanContext;
  }

  /** Removes an attribute, if it is there: deleting slows every later use of the object. */
  remove(key: string): void {
    if (key in this.attributes) delete this.attributes[key];
  }
}
