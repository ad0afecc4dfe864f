import { during, MAX_GAP_MILLIS, middleOf } from './evidence.js';
import type { CallSpan } from './tree.js';

/** How many of a layer's latest spans another layer's are compared with, at least. */
const MAX_RECENT = 2000;
const MAX_LAYERS = 64;

interface Entry {
  span: CallSpan;
  /** The latest end so far, which lets a search stop although a span can be backdated. */
  latest: number;
}

/** The model spans that ended last, by layer. */
export class RecentSpans {
  readonly #byLayer = new Map<string | undefined, Entry[]>();

  add(span: CallSpan): void {
    const { layer, endMillis } = span.facts;
    const entries = this.#byLayer.get(layer) ?? [];
    if (entries.length === 0) this.#byLayer.set(layer, entries);
    keepLatest(entries, { span, latest: Math.max(endMillis, entries.at(-1)?.latest ?? 0) }, MAX_RECENT);
    if (this.#byLayer.size > MAX_LAYERS) this.#byLayer.delete(this.#byLayer.keys().next().value);
  }

  /** In most applications, only one layer ever tells of calls. */
  hasOtherLayer(layer: string | undefined): boolean {
    return this.#byLayer.size > Number(this.#byLayer.has(layer));
  }

  withId(spanId: string): CallSpan | undefined {
    return [...this.#byLayer.values()].flat().findLast(({ span }) => span.facts.spanId === spanId)?.span;
  }

  /** The best of the spans that fit, among the layers that have not told of this span's call. */
  twinOf(span: CallSpan, fits: (other: CallSpan) => boolean): CallSpan | undefined {
    let best: CallSpan | undefined;
    for (const [layer, entries] of this.#byLayer) {
      if (hasLayer(span.call, layer)) continue;
      for (let index = entries.length - 1; index >= 0; index--) {
        const { span: other, latest } = entries[index] as Entry;
        if (latest < span.facts.startMillis - MAX_GAP_MILLIS) break;
        if (fits(other) && (!best || isBetter(other, best, span))) best = other;
      }
    }
    return best;
  }
}

/** Of those that ran during the span, the earliest, which leaves the others to spans that end later. Else the latest. */
function isBetter({ facts: one }: CallSpan, { facts: other }: CallSpan, { facts }: CallSpan): boolean {
  const isDuring = during(one, facts);
  if (isDuring !== during(other, facts)) return isDuring;
  return isDuring ? middleOf(one) < middleOf(other) : one.endMillis > other.endMillis;
}

export function hasLayer(call: readonly CallSpan[], layer: string | undefined): boolean {
  return call.some(({ facts }) => facts.layer === layer);
}

export function keepLatest<Item>(list: Item[], item: Item, limit: number): void {
  if (list.push(item) >= 2 * limit) list.splice(0, limit);
}
