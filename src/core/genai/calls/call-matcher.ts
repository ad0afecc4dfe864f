import { sameAttempt, sameReply, sameWhenNested } from './evidence.js';
import { hasCounts, type SpanFacts } from './facts.js';
import { hasLayer, keepLatest, RecentSpans } from './recent-spans.js';
import { callsDirectlyIn, callsIn, spansSeveralCalls } from './totals.js';
import { type CallSpan, callerOf, type TreeNode } from './tree.js';

const MAX_BELOW = 256;

/**
 * The rule for which spans tell of one model call. It takes them in the order in which they ended: the processor as
 * that happens, and a reader after sorting.
 */
export class CallMatcher {
  readonly #recent = new RecentSpans();

  /** Joins a span to the call that it belongs to, if any. Returns undefined if it only sums up other calls. */
  add(facts: SpanFacts, node: TreeNode): CallSpan | undefined {
    const span: CallSpan = { facts, node, call: [] };
    span.call = [span];
    const counts = facts.totalOf === undefined ? this.#addCall(span) : addTotal(span);
    if (!counts) return undefined;
    node.ended = span;
    for (let above = node.above; above; above = above.above) {
      if (above.below) keepLatest(above.below, span, MAX_BELOW);
      else above.below = [span];
    }
    return span;
  }

  #addCall(span: CallSpan): boolean {
    const { facts, node } = span;
    const inner = callsDirectlyIn(span);
    if (spansSeveralCalls(span, inner)) return false;
    // Of several attempts, the last is the one that the outer span knows of.
    const isLast = (other: CallSpan): boolean => other === inner.at(-1) && !hasPaid(inner.slice(0, -1));
    const around = callerOf(node)?.ended;
    const nested =
      inner.findLast((other) => sameWhenNested(facts, other.facts, isLast(other))) ??
      (around && endedEarly(around, facts) ? around : undefined);
    join(span, facts.completes === undefined ? nested : this.#recent.withId(facts.completes));
    if (this.#recent.hasOtherLayer(facts.layer)) {
      this.#joinSameReply(span);
      this.#guess(span);
    }
    this.#recent.add(span);
    return true;
  }

  /** Takes the place of any span of the same layer that was there on a guess, which then guesses again. */
  #joinSameReply(span: CallSpan): void {
    const fits = (other: CallSpan): boolean =>
      sameReply(span.facts, other.facts) &&
      other.call.every((member) => !isRival(member, span) || (member.guessed && !other.guessed));
    for (let twin = this.#recent.twinOf(span, fits); twin; twin = this.#recent.twinOf(span, fits)) {
      const rivals = twin.call.filter((member) => isRival(member, span));
      for (const rival of rivals) leave(rival);
      join(span, twin);
      for (const rival of rivals) this.#guess(rival);
    }
  }

  #guess(span: CallSpan): void {
    const fits = (other: CallSpan): boolean =>
      sameAttempt(span.facts, other.facts) && !other.call.some((member) => isRival(member, span));
    const twin = this.#recent.twinOf(span, fits);
    if (!twin) return;
    const guessed = [...span.call];
    for (const member of guessed) member.guessed = guessed;
    join(span, twin);
  }
}

/** A layer tells of each call once. This is what keeps equal calls apart. */
function isRival({ facts }: CallSpan, span: CallSpan): boolean {
  return hasLayer(span.call, facts.layer);
}

function leave({ call, guessed = [] }: CallSpan): void {
  for (const member of guessed) {
    call.splice(call.indexOf(member), 1);
    member.call = guessed;
    member.guessed = undefined;
  }
}

function join(span: CallSpan, twin: CallSpan | undefined): void {
  if (!twin || twin.call === span.call) return;
  const { call } = twin;
  for (const member of span.call) {
    call.push(member);
    member.call = call;
  }
}

/** A total counts only where the calls in it have no usage of their own. It then pays for the last of them. */
function addTotal(span: CallSpan): boolean {
  const calls = callsIn(span);
  if (hasPaid(calls)) return false;
  const unpaid = calls.findLast(({ call }) => !hasPaid(call));
  join(span, unpaid);
  return true;
}

function hasPaid(spans: CallSpan[]): boolean {
  return spans.some(({ facts }) => hasCounts(facts));
}

/** A client that reads a copy of a stream can outlast the span around it. */
function endedEarly(outer: CallSpan, inner: SpanFacts): boolean {
  const alone = callsDirectlyIn(outer).length === 0;
  return alone && inner.startMillis < outer.facts.endMillis && sameWhenNested(outer.facts, inner, true);
}
