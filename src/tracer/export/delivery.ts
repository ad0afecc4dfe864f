import type { SpanExporter } from '../../core/otlp/span.js';
import type { Report } from '../../core/problem.js';
import { shared } from '../runtime/globals.js';
import { SpanCounts } from './counts.js';
import { MemoryQueue } from './memory-queue.js';
import { QueuedDelivery } from './queued-delivery.js';

export type { DeliveryCounts } from './counts.js';
export type Delivery = Pick<QueuedDelivery, 'add' | 'standBy' | 'flush' | 'shutdown' | 'counts'>;

/** The exporters that have a queue of their own, from every copy of this package. */
export const ownDeliveries = shared('deliveries', () => new WeakMap<SpanExporter, (report: Report) => Delivery>());

/** What takes the processor's spans away: the exporter's own queue, or else one in memory in front of it. */
export function deliveryFor(exporter: SpanExporter, report: Report): Delivery {
  const counts = new SpanCounts(report);
  return ownDeliveries.get(exporter)?.(report) ?? new QueuedDelivery(new MemoryQueue(exporter, counts), counts);
}
