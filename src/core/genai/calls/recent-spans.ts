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

type LayerName = string | undefined;

interface Layer {
  entries: Entry[];
  /** For each layer that has searched this one: the entries that one of its spans may still join. */
  joinable: Map<LayerName, Entry[]>;
}

/** The model spans that ended last, by layer. */
export class RecentSpans {
  readonly #byLayer = new Map<LayerName, Layer>();

  add(span: CallSpan): void {
    const { layer, endMillis } = span.facts;
    const { entries, joinable } = this.#byLayer.get(layer) ?? this.#addLayer(layer);
    const entry = { span, latest: Math.max(endMillis, entries.at(-1)?.latest ?? 0) };
    keepLatest(entries, entry, MAX_RECENT);
    for (const list of joinable.values()) keepLatest(list, entry, MAX_RECENT);
  }

  /** In most applications, only one layer ever tells of calls. */
  hasOtherLayer(layer: string | undefined): boolean {
    return this.#byLayer.size > Number(this.#byLayer.has(layer));
  }

  withId(spanId: string): CallSpan | undefined {
    for (const { entries } of this.#byLayer.values()) {
      const entry = entries.findLast(({ span }) => span.facts.spanId === spanId);
      if (entry) return entry.span;
    }
    return undefined;
  }

  /** The best of the spans that fit, among the layers that have not told of this span's call. */
  twinOf(span: CallSpan, fits: (other: CallSpan) => boolean): CallSpan | undefined {
    const { layer: asking, startMillis } = span.facts;
    let best: CallSpan | undefined;
    for (const [name, layer] of this.#byLayer) {
      if (hasLayer(span.call, name)) continue;
      const entries = joinableIn(layer, asking);
      for (let index = entries.length - 1; index >= 0; index--) {
        const { span: other, latest } = entries[index] as Entry;
        if (latest < startMillis - MAX_GAP_MILLIS) break;
        // Going over these again for every call doubles the cost of two layers under load.
        if (isSettledWith(other, asking)) entries.splice(index, 1);
        else if (fits(other) && (!best || isBetter(other, best, span))) best = other;
      }
    }
    return best;
  }

  #addLayer(name: LayerName): Layer {
    const layer: Layer = { entries: [], joinable: new Map() };
    this.#byLayer.set(name, layer);
    if (this.#byLayer.size <= MAX_LAYERS) return layer;
    const oldest = this.#byLayer.keys().next().value;
    this.#byLayer.delete(oldest);
    for (const { joinable } of this.#byLayer.values()) joinable.delete(oldest);
    return layer;
  }
}

function joinableIn({ entries, joinable }: Layer, asking: LayerName): Entry[] {
  if (!joinable.has(asking)) joinable.set(asking, [...entries]);
  return joinable.get(asking) as Entry[];
}

/** Whether a span of that layer surely tells of the same call. Only a guess is ever undone. */
function isSettledWith({ call, guessed }: CallSpan, layer: LayerName): boolean {
  return call.length > 1 && !guessed && call.some((member) => member.facts.layer === layer && !member.guessed);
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
