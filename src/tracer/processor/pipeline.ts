import type { Span } from '@opentelemetry/api';
import { Spanledger } from '../../core/events/attributes.js';
import { type Decoded, decodeSpan, eventTypesOf, MISSING_TENANT } from '../../core/events/decode.js';
import { factsOf, type SpanFacts } from '../../core/genai/calls/facts.js';
import { statedKind } from '../../core/genai/libraries/recognise.js';
import { carriesCost } from '../../core/normalise/span.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import { SpanView } from '../../core/otlp/span-view.js';
import type { PriceBook } from '../../core/pricing/price-book.js';
import { bindingOf } from '../context/binding.js';
import type { Policy } from '../context/policy.js';
import type { Delivery } from '../export/delivery.js';
import { recordingOf } from '../recorder/recording.js';
import { nowMillis } from '../runtime/clock.js';
import { guarded } from '../runtime/problems.js';
import { stampLabels } from './binder.js';
import { BudgetCharges } from './budget-charges.js';
import { CallCounter } from './call-counter.js';
import { CallNumberer } from './call-numberer.js';
import { knownOf, SpanTree, type StartedSpan } from './lineage.js';
import { normalise, restoreRecorded, stampTenant } from './normalise.js';
import { RunStarts } from './run-starts.js';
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
  readonly calls = new CallCounter({
    finish: (view, onDelivered) => this.#guarded(() => this.#finish(view, onDelivered)),
    standBy: (view) => this.#guarded(() => this.standBy(view)),
  });
  readonly #numberer = new CallNumberer((range) => this.#guarded(() => this.#parts.delivery?.add(range)));
  readonly #budgets = new BudgetCharges();
  readonly #runStarts = new RunStarts((record) => this.#guarded(() => this.#parts.delivery?.add(record)));
  readonly #tree = new SpanTree();

  constructor(parts: PipelineParts) {
    this.#parts = parts;
  }

  /** Takes every span that starts, since any may come to stand between two agent spans. */
  start(span: StartedSpan, parent: Span | undefined): void {
    const node = this.#tree.start(span, parent);
    if (startsRun(span)) this.#runStarts.started(span as StartedSpan & FinishedSpan);
    if (statedKind(knownOf(span)) === 'model') this.calls.open.add(node, span);
    // Some libraries say what a span is only after starting it.
    if (node.above?.outline?.kind === 'model' && parent?.isRecording())
      this.calls.open.add(node.above, parent as StartedSpan);
  }

  add(span: FinishedSpan): void {
    const endedAt = nowMillis();
    const node = this.#tree.end(span);
    this.calls.open.delete(node);
    if (startsRun(span)) this.#runStarts.ended(span);
    const binding = bindingOf(span);
    const recording = recordingOf(span);
    const view = new SpanView(span);

    restoreRecorded(view, recording);
    normalise(view, { binding, recording, node }, this.#parts.policy);
    stampTenant(view, binding?.orgId);
    stampLabels(view, binding);
    const facts = onOurClock(factsOf(view, recording ? 'recorder' : 'library'), endedAt);
    node.outline = facts;
    // With several processors, only the first charges.
    if (binding?.budget && binding.policy === this.#parts.policy) this.#budgets.expect(view, span, binding.budget);
    this.calls.add(view, facts, node);
  }

  /** Hands over what the stages still hold: waiting spans, and then the numbers given so far. */
  flush(): void {
    this.calls.flush();
    this.#numberer.flush();
  }

  /** The copy of a waiting call that counts if the process dies. */
  standBy(view: SpanView): (() => void) | undefined {
    const copy = new SpanView(view);
    copy.attributes[Spanledger.standby] = true;
    this.#price(copy);
    this.#listEventTypes(copy);
    return this.#parts.delivery?.standBy(copy);
  }

  #guarded<T>(work: () => T): T | undefined {
    return guarded('A span', work, this.#parts.policy.report);
  }

  #finish(view: SpanView, onDelivered?: () => void): void {
    this.#price(view);
    this.#listEventTypes(view);
    const decoded = this.#validate(view);
    this.#numberer.number(view);
    this.#parts.delivery?.add(view);
    onDelivered?.();
    this.#announce(view, decoded);
    this.#budgets.settle(view);
  }

  #price(view: SpanView): void {
    if (!carriesCost(view.attributes)) return;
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

const startsRun = (span: object): boolean => recordingOf(span)?.attributes[Spanledger.kind] === 'run';

/** The SDK starts a span on a whole millisecond, which can make it seem to overlap the recorder's span before it. */
function onOurClock(facts: SpanFacts, endedAt: number): SpanFacts {
  const lag = endedAt - facts.endMillis;
  if (facts.origin === 'recorder') facts.toldAtMillis = endedAt;
  else if (lag > 0 && lag < 2) {
    facts.startMillis += lag;
    facts.endMillis = endedAt;
  }
  return facts;
}
