import QuickLRU from 'quick-lru';
import { GenAi, Spanledger } from '../../core/events/attributes.js';
import { hasUsage } from '../../core/genai/billing.js';
import { dropUsage } from '../../core/genai/libraries/adopt.js';
import { kindOfOperation } from '../../core/genai/libraries/recognise.js';
import type { SpanView } from '../../core/otlp/span-view.js';
import { exit } from '../runtime/exit.js';
import { HeldSpans } from './held-spans.js';

const MAX_REMEMBERED = 10_000;
// Two for each call. Its twin comes within moments, and a longer memory only fills the old heap.
const MAX_RESPONSE_KEYS = 2000;
const MAX_UNINDEXED = 256;
const MAX_IDLE_TENANTS = 100;
const MAX_ID_LENGTH = 512;

interface Tokens {
  input: number | undefined;
  output: number | undefined;
}

/** A model call, as the span that counts for it tells it. */
interface Call extends Tokens {
  readonly spanId: string;
  readonly orgId: unknown;
  readonly responseId: unknown;
  /** Whether one of the recorder's spans has reported it. */
  recorded: boolean;
}

/** The model calls of other libraries below a span. */
interface Below extends Tokens {
  /** Those with nothing but steps in between. */
  calls: number;
  last?: Call;
  /** Whether there are others, under a tool or an agent. */
  deeper?: boolean;
}

const NONE: Below = { calls: 0, input: 0, output: 0 };
const DEEPER: Below = { ...NONE, deeper: true };

export interface Reporter {
  /** Whether the recorder made the span. */
  recorded: boolean;
  /** Whether it started inside another model span. */
  inModel: boolean;
}

/**
 * Counts once a model call that several layers report, such as an adapter and the client's instrumentation. The
 * outer span knows more but ends later, so an inner one waits a moment if such a span is open.
 */
export class CallCounter {
  readonly #publish: (view: SpanView) => void;
  readonly #held: HeldSpans<Call>;
  readonly #byResponse = new QuickLRU<string, Call>({ maxSize: MAX_RESPONSE_KEYS });
  readonly #below = new QuickLRU<string, Below>({ maxSize: MAX_REMEMBERED });
  /** How many model spans of our own shape each tenant has open. */
  readonly #open = new Map<unknown, number>();
  /** The recorder's latest calls. Most applications never have another library's, so they are indexed only then. */
  #unindexed: Call[] | undefined = [];
  #recordedCalls = 0;

  constructor(publish: (view: SpanView) => void) {
    this.#publish = publish;
    this.#held = new HeldSpans(publish);
  }

  /** Notes that a model span of our own shape has started (1) or is ending (-1). */
  track(orgId: string | undefined, change: 1 | -1): void {
    const open = (this.#open.get(orgId) ?? 0) + change;
    // Deleting makes a map build a new table, so a few idle tenants stay.
    if (open > 0 || this.#open.size <= MAX_IDLE_TENANTS) this.#open.set(orgId, Math.max(open, 0));
    else this.#open.delete(orgId);
  }

  /** Whether another library has reported a model call. */
  get #seenOtherLibrary(): boolean {
    return this.#unindexed === undefined;
  }

  /** Publishes an agent span that has ended: now, or once it is known whether it counts. */
  add(view: SpanView, reporter: Reporter): void {
    const { attributes } = view;
    const orgId = attributes[Spanledger.orgId];
    const below = this.#below.peek(view.spanId);
    if (below) this.#below.delete(view.spanId);
    const wasModel = attributes[Spanledger.kind] === 'model';
    if (wasModel && below && !reporter.recorded && onlySumsUp(view, below)) demote(view);

    const kind = view.attributes[Spanledger.kind];
    const call = kind === 'model' && orgId !== undefined ? this.#count(view, reporter, below) : undefined;
    if (kind === 'step' && below) this.#tally(view, below);
    else if (kind === 'run' || (below && kind !== 'model')) this.#tally(view, DEEPER);

    if (wasModel && this.#seenOtherLibrary) {
      const lastOpen = reporter.recorded && !this.#open.get(orgId);
      this.#held.release(
        (held) => held.parentSpanId === view.spanId || (lastOpen && held.attributes[Spanledger.orgId] === orgId),
      );
    }
    const twinMayCome = !reporter.recorded && (reporter.inModel || this.#open.get(orgId)) && !exit.begun;
    if (call && twinMayCome) this.#held.hold(call, view);
    else this.#publish(view);
  }

  /** Publishes every span that is waiting. */
  flush(): void {
    this.#held.release(() => true);
  }

  /** Returns the call if this span is the one that counts for it. */
  #count(view: SpanView, { recorded }: Reporter, below: Below | undefined): Call | undefined {
    const { attributes, spanId } = view;
    const { input, output } = tokensOf(view);
    const call: Call = {
      spanId,
      recorded,
      input,
      output,
      orgId: attributes[Spanledger.orgId],
      responseId: attributes[GenAi.responseId],
    };
    if (recorded && this.#unindexed) {
      if (call.responseId) this.#unindexed[this.#recordedCalls++ % MAX_UNINDEXED] = call;
      return call;
    }
    for (const earlier of this.#unindexed ?? []) this.#index(earlier, earlier);
    this.#unindexed = undefined;

    const [key, exactKey] = keysOf(call);
    const sameId = key ? this.#byResponse.get(key) : undefined;
    const candidates = [exactKey && this.#byResponse.get(exactKey), sameId, below?.calls === 1 && below.last];
    // Around a call with the same id, it is that call even if the two layers count differently.
    const wraps = sameId && (sameId === below?.last || (recorded && this.#held.peek(sameId)));
    const twin =
      candidates.find((other): other is Call => !!other && !(recorded && other.recorded) && agree(call, other)) ??
      (wraps ? sameId : undefined);
    const counted = twin ? this.#settle(view, call, twin) : call;
    this.#index(call, counted);
    if (!recorded && (counted === call || twin === below?.last))
      this.#tally(view, { calls: 1, input: counted.input, output: counted.output, last: counted });
    return counted === call ? call : undefined;
  }

  #index(call: Call, counted: Call): void {
    for (const key of keysOf(call)) this.#byResponse.set(key, counted);
  }

  /** Decides which of two reports of one call counts, and marks the other. */
  #settle(view: SpanView, call: Call, twin: Call): Call {
    const held = this.#held.peek(twin);
    const [hasCounts, twinHasCounts] = [isCounted(call), isCounted(twin)];
    call.recorded = twin.recorded = call.recorded || twin.recorded;
    if (held && (hasCounts || !twinHasCounts)) {
      demote(held, call.spanId);
      this.#held.release((other) => other === held);
      return call;
    }
    if (hasCounts && !twinHasCounts) {
      // The call has been told of, but not its spend.
      view.attributes[Spanledger.eventTypes] = ['cost.record'];
      view.attributes[Spanledger.duplicateOf] = twin.spanId;
      return call;
    }
    demote(view, twin.spanId);
    return twin;
  }

  #tally({ parentSpanId }: SpanView, more: Below): void {
    if (!parentSpanId) return;
    const sum = this.#below.get(parentSpanId) ?? NONE;
    this.#below.set(parentSpanId, {
      calls: sum.calls + more.calls,
      input: (sum.input ?? 0) + (more.input ?? 0),
      output: (sum.output ?? 0) + (more.output ?? 0),
      last: more.last ?? sum.last,
      deeper: sum.deeper || more.deeper,
    });
  }
}

/** Some servers repeat ids, so a call is known by its id, and more exactly by that and its counts. */
function keysOf({ orgId, responseId, input, output }: Call): string[] {
  if (!responseId || String(responseId).length > MAX_ID_LENGTH) return [];
  return [`${orgId}\0${responseId}`, `${orgId}\0${responseId}\0${input} ${output}`];
}

function tokensOf({ attributes }: SpanView): Tokens {
  return { input: attributes[GenAi.inputTokens], output: attributes[GenAi.outputTokens] } as Tokens;
}

function isCounted({ input, output }: Tokens): boolean {
  return input !== undefined || output !== undefined;
}

function agree(one: Tokens, other: Tokens): boolean {
  const same = (count?: number, otherCount?: number): boolean =>
    count === undefined || otherCount === undefined || count === otherCount;
  return same(one.input, other.input) && same(one.output, other.output);
}

/** Whether a span that looks like a model call only stands for the calls below it. */
function onlySumsUp(view: SpanView, below: Below): boolean {
  const saysSo = kindOfOperation(view.attributes[GenAi.operation]) === 'model';
  if (!saysSo && (below.deeper || below.calls > 1)) return true;
  return hasUsage(view.attributes) ? below.calls > 1 && agree(tokensOf(view), below) : below.calls > 0;
}

/** Makes a model span a step, which has no usage, price or event. */
function demote(view: SpanView, duplicateOf?: string): void {
  dropUsage(view);
  view.remove(Spanledger.costUsd);
  view.remove(Spanledger.eventTypes);
  view.attributes[Spanledger.kind] = 'step';
  if (duplicateOf) view.attributes[Spanledger.duplicateOf] = duplicateOf;
}
