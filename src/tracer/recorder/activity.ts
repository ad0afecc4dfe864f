import { performance } from 'node:perf_hooks';
import {
  type Attributes,
  type AttributeValue,
  type Context,
  type Span,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import {
  CONTENT_FIELDS,
  ERROR_TYPE,
  GenAi,
  type Kind,
  type RunStatus,
  Spanledger,
} from '../../core/events/attributes.js';
import type { Message } from '../../core/genai/messages.js';
import type { Convert } from '../../core/json/snapshot.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import { describeError } from '../../core/privacy/errors.js';
import { enclosingSpan } from '../context/ambient.js';
import { bindingOf } from '../context/binding.js';
import { nowMillis, toHrTime } from '../runtime/clock.js';
import { placeSpan, type SpanPlacement } from './placement.js';
import { type Recording, startingWith } from './recording.js';
import { Run } from './run.js';
import { policyFor } from './run-policy.js';
import type { Source } from './source.js';

/** What a span starts from: its parent, or a source, which puts it wherever the calling code is. */
export type SpanOwner = Activity | Source;

export type Placement = SpanPlacement<Activity>;

/** The innermost activity, of any framework, that the calling code runs in. */
export const currentActivity = enclosingSpan as () => Activity | undefined;

/** Places a span by the calling code's context. */
export function placeHere(isAgent: boolean, parent = currentActivity()): Placement {
  return placeSpan(isAgent, parent);
}

/** What any span may be given when it starts. */
export interface Start {
  /** Unix time. Default: now. */
  startMillis?: number;
  /** Defaults for these three: the parent's. */
  agentName?: string;
  conversationId?: string;
  purpose?: 'evaluation';
  /** Overrides where a source would put the span. */
  placement?: Placement;
}

export interface Ending {
  /** Default: `succeeded` without an error, `cancelled` for an abort, else `failed`. */
  status?: RunStatus;
  error?: unknown;
  /** Unix time. Default: now. */
  endMillis?: number;
}

/** The span's shape. `operation` is its GenAI operation, and `event` the type whose layer holds its content. */
export interface Shape {
  name: string;
  kind: Kind;
  operation?: string;
  event?: string;
  /** For a span that is itself an agent's, in place of the one that it was started with. */
  agentName?: string;
}

/** An open span of the recorder's: it knows its run, and lets content on only through the run's policy. */
export class Activity {
  readonly span: Span;
  readonly source: Source;
  readonly parent: Activity | undefined;
  readonly run: Run<Activity>;
  readonly kind: Kind;
  readonly startMillis: number;
  readonly openedAt: number;
  /** Undefined while content is off: an adapter then need not even convert it. */
  readonly content: ContentCapture | undefined;
  agentName: string | undefined;
  conversationId: string | undefined;
  readonly purpose: 'evaluation' | undefined;
  ended = false;
  /** How it ended, once it has. */
  status: RunStatus | undefined;
  /** Whether it was ended as `incomplete` to free memory, so that its work may still go on. */
  evicted = false;
  #onInterrupt: (() => void) | undefined;
  #onEnd: (() => void) | undefined;
  readonly #tracer: Tracer;
  readonly #recording: Recording;
  readonly #parentContext: Context;
  #context: Context | undefined;

  constructor(owner: SpanOwner, shape: Shape, start: Start) {
    const underActivity = 'span' in owner;
    const placement: Placement = underActivity
      ? { parent: owner, context: owner.context }
      : (start.placement ?? placeHere(shape.kind === 'agent'));
    const { parent } = placement;
    this.source = underActivity ? owner.source : owner;
    this.parent = parent;
    this.kind = shape.kind === 'agent' && !parent ? 'run' : shape.kind;
    this.agentName = shape.agentName ?? start.agentName ?? parent?.agentName;
    this.conversationId = start.conversationId ?? parent?.conversationId;
    this.purpose = start.purpose ?? parent?.purpose;
    this.startMillis = Number.isFinite(start.startMillis) ? (start.startMillis as number) : nowMillis();
    this.#tracer = underActivity ? owner.#tracer : owner.tracer();
    this.#parentContext = placement.context;

    // Only what a sampler needs goes in here: the SDK copies starting attributes three times.
    const attributes: Attributes = { [Spanledger.kind]: this.kind };
    if (shape.operation) attributes[GenAi.operation] = shape.operation;
    const options = {
      kind: shape.kind === 'model' ? SpanKind.CLIENT : SpanKind.INTERNAL,
      attributes,
      links: placement.links,
      startTime: toHrTime(this.startMillis),
    };
    this.#recording = { attributes, source: this.source, content: undefined, captured: [] };
    const starting = startingWith(this.#recording, placement.context);
    this.span = this.#tracer.startSpan(shape.name.toWellFormed(), options, starting);

    const binding = bindingOf(this.span);
    const sameRun =
      parent && (!binding || (binding.policy === parent.run.policy && binding.orgId === parent.run.orgId));
    this.run = sameRun ? parent.run : new Run(policyFor(this.span, this.source), binding?.orgId);
    this.#recording.content = this.run.content;
    this.openedAt = binding?.openedAt ?? performance.now();
    const layerOff = shape.event !== undefined && this.run.policy.switchedOff.has(shape.event);
    this.content = binding && !layerOff ? this.run.content : undefined;
    this.set(Spanledger.framework, this.source.framework);
    this.set(GenAi.agentName, this.agentName);
    this.set(GenAi.conversationId, this.conversationId);
    this.set(Spanledger.purpose, this.purpose);
    // The application's own span may stand between the two, and may never be exported.
    if (parent && !underActivity && trace.getSpan(placement.context) !== parent.span)
      this.set(Spanledger.enclosingSpanId, parent.span.spanContext().spanId);
    this.run.opened(this);
  }

  /** The context in which this span is the active one. */
  get context(): Context {
    this.#context ??= trace.setSpan(this.#parentContext, this.span);
    return this.#context;
  }

  /** `listener` runs before an abandoned run is ended: the last chance to record what the adapter still holds. */
  onInterrupt(listener: () => void): void {
    this.#onInterrupt = listener;
  }

  /** `listener` runs however the span ends: the place to free what the adapter keeps for it. */
  onEnd(listener: () => void): void {
    this.#onEnd = listener;
  }

  /** Tells the adapter that the span is about to be ended for it. */
  interrupt(): void {
    this.#onInterrupt?.();
  }

  /** Sets an attribute that is not content. */
  set(key: string, value: AttributeValue | null | undefined): void {
    if (value === undefined || value === null || this.ended) return;
    // Protobuf would alter a lone surrogate, and the wire must say what subscribers saw.
    this.#put(key, typeof value === 'string' ? value.toWellFormed() : value);
  }

  /** Sets one of the content attributes, if content is on. */
  setContent(key: string, value: unknown, convert?: Convert): void {
    if (value === undefined || !this.content || this.ended) return;
    this.setCaptured(key, this.content.json(CONTENT_FIELDS.get(key) ?? key, value, convert));
  }

  setMessages(key: string, messages: readonly Message[] | undefined): void {
    if (!this.content || !messages || this.ended) return;
    this.setCaptured(key, this.run.history.encode(messages, CONTENT_FIELDS.get(key) ?? key, this.content));
  }

  /** Sets text that has come from `content`. */
  setCaptured(key: string, text: string | undefined): void {
    if (text !== undefined && !this.ended) this.#put(key, this.#markCaptured(text));
  }

  /** Ends this span alone: a child that ends later keeps its parent and tenant. Only the first call counts. */
  end({ status, error, endMillis }: Ending = {}): void {
    if (this.ended) return;
    const described = error === undefined || error === null ? undefined : describeError(error);
    const runStatus = status ?? (described ? (described.aborted ? 'cancelled' : 'failed') : 'succeeded');
    if (runStatus !== 'succeeded' || this.kind === 'run' || this.kind === 'agent')
      this.set(Spanledger.runStatus, runStatus);
    if (runStatus === 'failed') {
      this.set(ERROR_TYPE, described?.type ?? 'Error');
      const message = this.content?.text('error', described?.message);
      this.span.setStatus({ code: SpanStatusCode.ERROR, message: message && this.#markCaptured(message) });
    }
    this.ended = true;
    this.status = runStatus;
    this.run.closed(this);
    this.#onEnd?.();
    this.#onEnd = this.#onInterrupt = undefined;
    this.span.end(
      toHrTime(Math.max(this.startMillis, Number.isFinite(endMillis) ? (endMillis as number) : nowMillis())),
    );
  }

  /** Before `end`: puts the span on the clock of the service that timed its children. The SDK's copy stays local. */
  retime(startMillis: number, endMillis: number): void {
    if (this.ended) return;
    const duration = toHrTime(endMillis - startMillis);
    this.#recording.times = { startTime: toHrTime(startMillis), endTime: toHrTime(endMillis), duration };
  }

  /** Ends the open spans below this one, innermost first. */
  endDescendants(ending: Ending): void {
    if (this.run.open.size === (this.ended ? 0 : 1)) return;
    for (const activity of [...this.run.open].reverse()) if (activity.#descendsFrom(this)) activity.end(ending);
  }

  #put(key: string, value: AttributeValue): void {
    this.#recording.attributes[key] = value;
    this.span.setAttribute(key, value);
  }

  #markCaptured(text: string): string {
    this.#recording.captured.push(text);
    return text;
  }

  #descendsFrom(ancestor: Activity): boolean {
    for (let above = this.parent; above; above = above.parent) if (above === ancestor) return true;
    return false;
  }
}
