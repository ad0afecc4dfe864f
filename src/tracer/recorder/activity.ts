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
import { nowMillis, toHrTime } from '../runtime/clock.js';
import type { Place } from '../runtime/roster.js';
import { type Placement, placeHere, policyFor } from './placement.js';
import { type Binding, bindingOf } from './policy.js';
import { Run } from './run.js';
import type { Source } from './source.js';

/** What a span starts from: its parent, or a source, which puts it wherever the calling code is. */
export type Origin = Activity | Source;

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

/**
 * An open span of the recorder's: it knows its run, and lets content on only through the run's policy. It has three
 * subclasses. A fourth would slow every field access here, since V8 caches four shapes at each.
 */
export class Activity {
  readonly span: Span;
  readonly source: Source;
  readonly parent: Activity | undefined;
  readonly run: Run;
  readonly kind: Kind;
  readonly startMillis: number;
  readonly openedAt: number;
  /** Undefined while content is off: an adapter then need not even convert it. */
  readonly content: ContentCapture | undefined;
  agentName: string | undefined;
  conversationId: string | undefined;
  readonly purpose: 'evaluation' | undefined;
  ended = false;
  #onInterrupt: (() => void) | undefined;
  #onEnd: (() => void) | undefined;
  readonly #place: Place<Activity>;
  readonly #tracer: Tracer;
  readonly #binding: Binding | undefined;
  readonly #parentContext: Context;
  #context: Context | undefined;

  constructor(origin: Origin, shape: Shape, start: Start) {
    const underActivity = 'span' in origin;
    const placement: Placement = underActivity
      ? { parent: origin, context: origin.context }
      : (start.placement ?? placeHere(shape.kind === 'agent'));
    const { parent } = placement;
    this.source = underActivity ? origin.source : origin;
    this.parent = parent;
    this.kind = shape.kind === 'agent' && !parent ? 'run' : shape.kind;
    this.agentName = shape.agentName ?? start.agentName ?? parent?.agentName;
    this.conversationId = start.conversationId ?? parent?.conversationId;
    this.purpose = start.purpose ?? parent?.purpose;
    this.startMillis = Number.isFinite(start.startMillis) ? (start.startMillis as number) : nowMillis();
    this.#tracer = underActivity ? origin.#tracer : origin.tracer();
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
    this.span = this.#tracer.startSpan(shape.name.toWellFormed(), options, placement.context);

    const binding = bindingOf(this.span);
    const sameRun =
      parent && (!binding || (binding.policy === parent.run.policy && binding.orgId === parent.run.orgId));
    this.run = sameRun ? parent.run : new Run(policyFor(this.span, this.source, this.kind), binding?.orgId);
    this.#binding = binding;
    this.openedAt = binding?.openedAt ?? performance.now();
    if (binding) {
      binding.run = this.run;
      binding.recorded = true;
    }
    const layerOff = shape.event !== undefined && this.run.policy.switchedOff.has(shape.event);
    this.content = binding && !layerOff ? this.run.content : undefined;
    this.set(Spanledger.framework, this.source.framework);
    this.set(GenAi.agentName, this.agentName);
    this.set(GenAi.conversationId, this.conversationId);
    this.set(Spanledger.purpose, this.purpose);
    // The application's own span may stand between the two, and may never be exported.
    if (parent && !underActivity && trace.getSpan(placement.context) !== parent.span)
      this.set(Spanledger.enclosingSpanId, parent.span.spanContext().spanId);
    this.#place = this.run.opened(this);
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
    const safe = typeof value === 'string' ? value.toWellFormed() : value;
    this.span.setAttribute(key, safe);
    if (this.#binding && typeof safe === 'string' && safe.length > (this.run.policy.attributeLimit ?? 0)) {
      this.#binding.uncut = { ...this.#binding.uncut, [key]: safe };
    }
  }

  /** Sets one of the content attributes, if content is on. */
  setContent(key: string, value: unknown, convert?: Convert): void {
    if (value === undefined || !this.content || this.ended) return;
    this.setCaptured(key, this.content.json(CONTENT_FIELDS.get(key) ?? key, value, convert));
  }

  setMessages(key: string, messages: readonly Message[] | undefined): void {
    if (!this.content || !messages || this.ended) return;
    const list = this.run.history.encode(messages, CONTENT_FIELDS.get(key) ?? key, this.content);
    this.setCaptured(key, typeof list === 'object' ? list.text : list);
    if (this.#binding && typeof list === 'object') this.#binding.history = list;
  }

  /** Sets text that has come from `content`. */
  setCaptured(key: string, text: string | undefined): void {
    if (text !== undefined) this.span.setAttribute(key, this.#vouchFor(text));
  }

  /** Ends this span alone: a child that ends later keeps its parent and tenant. Only the first call counts. */
  end({ status, error, endMillis }: Ending = {}): void {
    if (this.ended) return;
    const described = error === undefined || error === null ? undefined : describeError(error);
    const outcome = status ?? (described ? (described.aborted ? 'cancelled' : 'failed') : 'succeeded');
    if (outcome !== 'succeeded' || this.kind === 'run' || this.kind === 'agent')
      this.set(Spanledger.runStatus, outcome);
    if (outcome === 'failed') {
      this.set(ERROR_TYPE, described?.type ?? 'Error');
      const message = this.content?.text('error', described?.message);
      this.span.setStatus({ code: SpanStatusCode.ERROR, message: message && this.#vouchFor(message) });
    }
    this.ended = true;
    this.run.closed(this.#place);
    this.#onEnd?.();
    this.#onEnd = this.#onInterrupt = undefined;
    this.span.end(
      toHrTime(Math.max(this.startMillis, Number.isFinite(endMillis) ? (endMillis as number) : nowMillis())),
    );
  }

  /** Before `end`: puts the span on the clock of the service that timed its children. The SDK's copy stays local. */
  retime(startMillis: number, endMillis: number): void {
    if (!this.#binding || this.ended) return;
    const duration = toHrTime(endMillis - startMillis);
    this.#binding.times = { startTime: toHrTime(startMillis), endTime: toHrTime(endMillis), duration };
  }

  /** Ends the open spans below this one, innermost first. */
  endDescendants(ending: Ending): void {
    if (this.run.open.size === (this.ended ? 0 : 1)) return;
    for (const activity of this.run.open.items().reverse()) if (activity.#descendsFrom(this)) activity.end(ending);
  }

  #vouchFor(text: string): string {
    this.#binding?.captured.push(text);
    return text;
  }

  #descendsFrom(ancestor: Activity): boolean {
    for (let above = this.parent; above; above = above.parent) if (above === ancestor) return true;
    return false;
  }
}
