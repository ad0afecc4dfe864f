import QuickLRU from 'quick-lru';
import { Spanledger } from '../../core/events/attributes.js';
import { isCall } from '../../core/events/call-numbers.js';
import type { FinishedSpan } from '../../core/otlp/span.js';
import type { SpanView } from '../../core/otlp/span-view.js';
import { backgroundTimer } from '../runtime/background.js';
import { CallRange, dayOf } from './call-range.js';
import { randomId } from './own-span.js';

const MAX_TENANTS = 5000;
const RANGE_EVERY_MILLIS = 30_000;

/** One tenant's numbers. A tenant that was forgotten starts again from 1, under a new writer id. */
interface Sequence {
  readonly writer: string;
  last: number;
  /** The UTC day on which the last call ended. */
  day: number;
  /** The calls that no range record tells of yet. */
  range?: CallRange;
}

/** Numbers each tenant's calls and records which numbers it gave, so that a reader can tell when one is missing. */
export class CallNumberer {
  readonly #deliver: (rangeRecord: FinishedSpan) => void;
  readonly #sequences = new QuickLRU<string, Sequence>({
    maxSize: MAX_TENANTS,
    onEviction: (orgId, sequence) => this.#recordRange(orgId, sequence),
  });
  #timer: NodeJS.Timeout | undefined;

  /** `deliver` must not throw. */
  constructor(deliver: (rangeRecord: FinishedSpan) => void) {
    this.#deliver = deliver;
  }

  /** Takes every agent span just before its delivery, and numbers those that are a tenant's calls. */
  number(view: SpanView): void {
    const { attributes } = view;
    const orgId = attributes[Spanledger.orgId];
    if (typeof orgId !== 'string' || !isCall(attributes)) {
      view.remove(Spanledger.callWriter);
      return;
    }
    const sequence = this.#sequenceOf(orgId, dayOf(view.endTime));
    attributes[Spanledger.callWriter] = sequence.writer;
    attributes[Spanledger.callNumber] = ++sequence.last;
    if (!sequence.range?.extend(view)) {
      this.#recordRange(orgId, sequence);
      sequence.range = new CallRange(sequence.last, view);
    }
    this.#timer ??= backgroundTimer(() => this.flush(), RANGE_EVERY_MILLIS);
  }

  /** Delivers a range record for each tenant with calls since its last one. */
  flush(): void {
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const [orgId, sequence] of this.#sequences) this.#recordRange(orgId, sequence);
  }

  #sequenceOf(orgId: string, day: number): Sequence {
    let sequence = this.#sequences.get(orgId);
    // A backdated call would leave a gap in a later day's numbers, which a reader of that day would take for a loss.
    if (!sequence || day < sequence.day) {
      if (sequence) this.#recordRange(orgId, sequence);
      sequence = { writer: randomId(8), last: 0, day };
      this.#sequences.set(orgId, sequence);
    }
    sequence.day = day;
    return sequence;
  }

  #recordRange(orgId: string, sequence: Sequence): void {
    const { range, writer } = sequence;
    sequence.range = undefined;
    if (range) this.#deliver(range.toSpan(orgId, writer));
  }
}
