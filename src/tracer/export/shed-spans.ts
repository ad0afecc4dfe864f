import type { Attributes } from '@opentelemetry/api';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { SpanView } from '../../core/otlp/span-view.js';
import { type Shed, shed } from './priority.js';

const rebuild = (span: FinishedSpan, attributes: Attributes): FinishedSpan =>
  Object.assign(new SpanView(span), { attributes, events: [] });

/** Sheds from spans that are objects. They are copied, since subscribers and other processors may hold them. */
export const shedSpans = (spans: FinishedSpan[], priority: number): Shed<FinishedSpan> =>
  shed(spans, priority, rebuild);
