import { Spanledger } from '../../core/events/attributes.js';
import { type Decoded, decodeSpan, eventTypesOf, MISSING_TENANT } from '../../core/events/decode.js';
import { hasUsage } from '../../core/genai/billing.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { SpanView } from '../../core/otlp/span-view.js';
import type { PriceBook } from '../../core/pricing/price-book.js';
import { bindingOf } from '../context/binding.js';
import type { Policy } from '../context/policy.js';
import type { Delivery } from '../export/delivery.js';
import { recordingOf } from '../recorder/recording.js';
import { guarded } from '../runtime/problems.js';
import { CallCounter } from './call-counter.js';
import { lineageOf } from './lineage.js';
import { normalise, restoreRecorded, stampTenant } from './normalise.js';
import type { Subscribers } from './subscribers.js';

interface PipelineParts {
  policy: Policy;
  prices: PriceBook;
  subscribers: Subscribers;
  delivery: Delivery | undefined;
}

/** The stages that an agent span passes when it ends: those of `add`, then those of `#finish`. None calls an earlier one. */
export class Pipeline {
  readonly counts = { spans: 0, events: 0, invalid: 0 };
  readonly #parts: PipelineParts;
  /** The only stage that may hold a span back, until it is known whether another layer tells of the same call. */
  readonly calls = new CallCounter((view) => guarded('A span', () => this.#finish(view)));

  constructor(parts: PipelineParts) {
    this.#parts = parts;
  }

  add(span: FinishedSpan): void {
    const binding = bindingOf(span);
    const recording = recordingOf(span);
    const lineage = span.attributes[Spanledger.kind] === undefined ? lineageOf(span) : undefined;
    const view = new SpanView(span);

    restoreRecorded(view, recording);
    normalise(view, { binding, recording, lineage }, this.#parts.policy);
    stampTenant(view, binding?.orgId);
    this.calls.add(view, { recorded: recording !== undefined, inModel: lineage?.inModel === true });
  }

  #finish(view: SpanView): void {
    this.#price(view);
    this.#listEventTypes(view);
    const decoded = this.#validate(view);
    this.#parts.delivery?.add(view);
    this.#announce(view, decoded);
  }

  #price(view: SpanView): void {
    const { attributes } = view;
    if (attributes[Spanledger.kind] !== 'model' || !hasUsage(attributes)) return;
    try {
      this.#parts.prices.record(view);
    } catch (error) {
      this.#parts.policy.report('pricing_failed', 'A model call could not be priced', error);
    }
  }

  #listEventTypes({ attributes }: SpanView): void {
    const { switchedOff } = this.#parts.policy;
    attributes[Spanledger.eventTypes] = eventTypesOf(attributes).filter((type) => !switchedOff.has(type));
  }

  #validate(view: SpanView): Decoded {
    const { policy, subscribers } = this.#parts;
    const decoded = decodeSpan(view, { customEvents: policy.customEvents, wants: subscribers.wants });
    if (decoded.invalid) {
      view.attributes[Spanledger.invalid] = decoded.invalid;
      view.attributes[Spanledger.eventTypes] = [];
      this.counts.invalid++;
    }
    this.counts.spans++;
    this.counts.events += eventTypesOf(view.attributes).length;
    return decoded;
  }

  #announce({ name }: SpanView, { events, invalid }: Decoded): void {
    const { policy, subscribers } = this.#parts;
    if (invalid) {
      const kind = invalid === MISSING_TENANT ? 'missing_tenant' : 'invalid_event';
      policy.report(kind, `Span ${JSON.stringify(name)} gave no event: ${invalid}`);
    }
    for (const event of events) subscribers.dispatch(event);
  }
}
