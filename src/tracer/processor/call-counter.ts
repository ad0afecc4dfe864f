import { CallMatcher } from '../../core/genai/calls/call-matcher.js';
import { billedSpan, namedSpan } from '../../core/genai/calls/choose.js';
import { hasCounts, type SpanFacts, tellsOfCall } from '../../core/genai/calls/facts.js';
import { markCall, markLateUsage, markRepeat } from '../../core/genai/calls/mark.js';
import { claimRepeatedTool } from '../../core/genai/calls/tools.js';
import type { CallSpan, TreeNode } from '../../core/genai/calls/tree.js';
import type { SpanView } from '../../core/otlp/span-view.js';
import { exit } from '../runtime/exit.js';
import { sideTable } from '../runtime/short-lived.js';
import { type Held, HeldSpans } from './held-spans.js';
import { OpenCalls } from './open-calls.js';

/** The stages after counting. */
interface Next {
  /** `onDelivered` runs once the span is on disk, before any subscriber. */
  finish(view: SpanView, onDelivered?: () => void): void;
  /** Puts a copy on disk that is sent only if the process dies. Returns what withdraws it. */
  standBy(view: SpanView): (() => void) | undefined;
}

/**
 * Applies the one-call rule as spans end. An inner span ends first, so while another layer's span may yet tell of
 * the same call it waits, with a copy on disk.
 */
export class CallCounter {
  readonly open = new OpenCalls();
  readonly #matcher = new CallMatcher();
  readonly #held = new HeldSpans((span) => this.#publish(span));
  /** Whether a span that has gone on as a call did so with usage. */
  readonly #paid = sideTable<CallSpan, boolean>();
  readonly #next: Next;

  constructor(next: Next) {
    this.#next = next;
  }

  add(view: SpanView, facts: SpanFacts, node: TreeNode): void {
    const isCall = tellsOfCall(facts) && this.#addCall(view, facts, node);
    this.#review(node);
    if (isCall) return;
    const repeatedTool = facts.kind === 'tool' ? claimRepeatedTool(facts, node) : undefined;
    if (repeatedTool || tellsOfCall(facts)) markRepeat(view.attributes, repeatedTool);
    this.#next.finish(view);
  }

  /** Publishes every span that is waiting. */
  flush(): void {
    for (const [span] of this.#held.entries()) this.#publish(span);
  }

  /** Looks again at the spans that waited for one that has ended. */
  #review(node: TreeNode): void {
    for (const [span, held] of this.#held.entries()) {
      if (held.awaits !== node) continue;
      held.awaits = this.#awaitedBy(span);
      if (!held.awaits) this.#publish(span);
    }
  }

  /** Returns false if the span only sums up other calls. */
  #addCall(view: SpanView, facts: SpanFacts, node: TreeNode): boolean {
    const callsGoOn = facts.totalOf !== undefined && this.open.hasBelow(facts.totalOf);
    const span = callsGoOn ? undefined : this.#matcher.add(facts, node);
    if (!span) return false;
    const awaits = this.#awaitedBy(span);
    if (awaits) this.#hold(span, view, awaits);
    else if (span.call.length === 1) this.#publishAlone(span, view);
    else this.#publish(span, { view, inContext: (work) => work() });
    return true;
  }

  /** Of the spans that surely tell of one call, only the one with the fullest usage stands by. */
  #hold(span: CallSpan, view: SpanView, awaits: TreeNode): void {
    const held = this.#held.hold(span, view, awaits);
    const call = span.guessed ?? span.call.filter(({ guessed }) => !guessed);
    if (billedSpan(call) !== span) return;
    held.withdraw = this.#next.standBy(view);
    for (const other of call) if (other !== span) withdraw(this.#held.get(other));
  }

  /** A guess does not end the wait: a span that is still open may have a better claim. */
  #awaitedBy({ call, facts }: CallSpan): TreeNode | undefined {
    if (exit.begun || facts.totalOf !== undefined || call.some((span) => this.#paid.get(span))) return undefined;
    return this.open.awaitedBy(call.filter(({ guessed }) => !guessed));
  }

  /** Most calls have one span and nothing to wait for. */
  #publishAlone(span: CallSpan, view: SpanView): void {
    this.#paid.set(span, hasCounts(span.facts));
    markCall(view.spanId, view.attributes, view.attributes, []);
    this.#next.finish(view);
  }

  /** Decides for all the spans of a call that have not gone on. `ending` is the span itself, unless it is held. */
  #publish(span: CallSpan, ending?: Held): void {
    const ready = new Map<CallSpan, Held>();
    for (const member of span.call) {
      const held = (member === span && ending) || this.#held.take(member);
      if (held) ready.set(member, held);
      // What has gone on cannot be taken back.
      member.guessed = undefined;
    }
    const counted = this.#mark(span.call, ready);
    const withdrawAll = (): void => ready.forEach(withdraw);
    const inOrder = [...ready].sort(([one], [other]) => Number(other === counted) - Number(one === counted));
    for (const [, { view, inContext }] of inOrder) inContext(() => this.#next.finish(view, withdrawAll));
  }

  /** Returns the span that goes on as the call, or as its late usage. */
  #mark(call: CallSpan[], ready: Map<CallSpan, Held>): CallSpan | undefined {
    const attributesOf = (span: CallSpan): SpanView['attributes'] => (ready.get(span) as Held).view.attributes;
    const spans = [...ready.keys()];
    const billed = billedSpan(spans);
    const first = call.find((span) => this.#paid.get(span) !== undefined)?.facts.spanId;
    const bringsUsage = hasCounts(billed.facts) && !call.some((span) => this.#paid.get(span));
    const counted = first === undefined ? namedSpan(spans) : bringsUsage ? billed : undefined;
    const repeats = spans.filter((span) => span !== counted).map(attributesOf);

    if (counted) this.#paid.set(counted, bringsUsage);
    if (first !== undefined) {
      for (const repeat of repeats) markRepeat(repeat, first);
      if (counted) markLateUsage(attributesOf(counted), first);
    } else if (counted) markCall(counted.facts.spanId, attributesOf(counted), attributesOf(billed), repeats);
    return counted;
  }
}

function withdraw(held: Held | undefined): void {
  held?.withdraw?.();
  if (held) held.withdraw = undefined;
}
