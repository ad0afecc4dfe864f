import { AsyncResource } from 'node:async_hooks';
import { performance } from 'node:perf_hooks';
import { type Attributes, type Context, context, trace } from '@opentelemetry/api';
import { GenAi, Spanledger } from '../../core/events/attributes.js';
import type { Format, Reply } from '../../core/genai/formats/format.js';
import { merged } from '../../core/merged.js';
import { describeError } from '../../core/privacy/errors.js';
import { currentTenant } from '../context/ambient.js';
import { nowMillis, toHrTime } from '../runtime/clock.js';
import { guarded } from '../runtime/problems.js';
import { type Activity, currentActivity, type Ending, type Placement, placeHere } from './activity.js';
import { budgetRefusal } from './budget-check.js';
import { askedTier, type SetAttribute, writeReply, writeSeller } from './call-attributes.js';
import { type ModelRequest, type ModelResponse, ModelSpan, type SeenRequest, waitingSpans } from './model-span.js';
import type { Source } from './source.js';

/** A model request that a traced client is about to send. */
export interface Outgoing {
  format: Format;
  /** The parsed body. */
  body: unknown;
  /** All that is known of it but its messages. */
  asked: ModelRequest;
}

const CALL = 'A model call';

/** One request to a model and its reply. It completes the framework's span that sent it, or else is a call of its own. */
export class SentRequest implements SeenRequest {
  readonly openedAt = performance.now();
  readonly orgId = currentTenant()?.orgId || undefined;
  /** Whether the reply's messages are wanted. */
  readonly content: boolean;
  /** The context to send it in. */
  readonly context: Context;
  /** A budget's error, which the client throws in place of sending the request. */
  readonly refusal: Error | undefined;
  asked: ModelRequest;
  rejected = false;
  readonly #source: Source;
  readonly #outgoing: Outgoing;
  readonly #startMillis = nowMillis();
  /** A reply may be read anywhere, but its tenant, labels and subscribers go by where it was asked for. */
  readonly #origin = new AsyncResource('spanledger.request');
  readonly #here = currentActivity();
  readonly #sender: ModelSpan | undefined;
  #span: ModelSpan | undefined;
  #soFar: (() => Reply) | undefined;
  #firstChunkMillis: number | undefined;
  #response: ModelResponse | undefined;
  #withdrawCopy: (() => void) | undefined;

  constructor(source: Source, outgoing: Outgoing) {
    this.#source = source;
    this.#outgoing = outgoing;
    this.asked = outgoing.asked;
    this.#sender = outgoing.format.operation === 'chat' ? this.#findSender() : undefined;
    this.refusal = budgetRefusal(source, this.#sender !== undefined);
    if (this.refusal) this.fail(this.refusal, false);
    const span = this.refusal ? undefined : (this.#sender ?? this.#openSpan());
    this.content = span?.content !== undefined;
    this.context = this.#span?.context ?? context.active();
    span?.holdBudget(outgoing.body, this.asked);
  }

  get run(): object | undefined {
    return this.#here?.run;
  }

  get finished(): boolean {
    return this.#response !== undefined;
  }

  /** Adds what a client nearer to the seller knows of the same request. */
  redirect(asked: ModelRequest): void {
    this.asked = { ...asked, seller: asked.seller ?? this.asked.seller };
    this.#span?.setRequest(this.asked);
  }

  /** Says that a piece of a stream has come. `soFar` gives all that the stream has told. */
  streaming(soFar: () => Reply): void {
    const now = performance.now();
    this.#soFar = soFar;
    this.#firstChunkMillis ??= now - this.openedAt;
    const run = (this.#span ?? this.#sender)?.run;
    if (run && now - run.activeAt >= 1) run.touch(now);
  }

  reply(): ModelResponse {
    return this.#response ?? { ...this.#soFar?.(), firstChunkMillis: this.#firstChunkMillis };
  }

  /** Ends a request that got no reply. One that was aborted or timed out may have been billed. */
  fail(error: unknown, aborted: boolean): void {
    this.rejected = !aborted && describeError(error).type !== 'TimeoutError';
    this.end({ error: error ?? 'Nothing was thrown', status: aborted ? 'cancelled' : undefined });
  }

  /** Ends a stream, with the tokens seen. `ending` is empty if it was read to its end. */
  endStream(ending: Ending, reply: Reply = this.#soFar?.() ?? {}): void {
    const error = ending.error ?? reply.error;
    const stopped = reply.finishReasons !== undefined;
    // Callers often leave the loop as soon as they have the last event.
    const whole = stopped && (ending.status === undefined || (reply.usage && reply.usageGap !== 'partial'));
    const status = whole ? undefined : (ending.status ?? 'incomplete');
    this.end(merged(reply, { error, status: error === undefined ? status : ending.status }));
  }

  /** A second call counts only if it brings the usage that the first lacked. */
  end(response: ModelResponse): void {
    if (this.#response?.usage) return;
    this.#response = merged(response, { firstChunkMillis: this.#firstChunkMillis, endMillis: nowMillis() });
    this.#soFar = undefined;
    if (this.#span) this.#report();
    else if (response.usage && this.#sender !== this.#here) this.#inOrigin(() => this.#standBy());
  }

  assignTo(span: ModelSpan | undefined): void {
    this.#span = span ?? this.#inOrigin(() => this.#openSpan());
    // A span that is still open is just now ending, and takes the reply itself.
    if (span && !span.ended) return;
    span?.setRequest(this.asked);
    this.#report();
    if (this.#span) this.recorded();
  }

  recorded(): void {
    this.#withdrawCopy?.();
    this.#withdrawCopy = undefined;
  }

  #inOrigin<T>(work: () => T): T | undefined {
    return this.#origin.runInAsyncScope(() => guarded(CALL, work));
  }

  /** The span that it waits for may be another call's and last for minutes, and a kill must not lose the bill. */
  #standBy(): void {
    const [sender, here, asked, response] = [this.#sender, this.#here, this.asked, this.reply()];
    if (!sender) return;
    const attributes: Attributes = {
      [GenAi.operation]: this.#outgoing.format.operation,
      [Spanledger.framework]: this.#source.framework,
      [GenAi.agentName]: here?.agentName,
      [GenAi.conversationId]: here?.conversationId,
      [Spanledger.purpose]: here?.purpose,
      [GenAi.requestModel]: asked.model,
      [Spanledger.requestTier]: askedTier(asked.settings),
    };
    const set: SetAttribute = (key, value) => {
      attributes[key] = value;
    };
    writeSeller({ ...asked, model: asked.model ?? response.model }, this.#source.provider, set);
    writeReply(response, set);
    this.#withdrawCopy = sender.run.policy.standBy?.({
      attributes,
      startTime: toHrTime(this.#startMillis),
      endTime: toHrTime(response.endMillis ?? this.#startMillis),
      parent: trace.getSpan(placeRequest(here).context),
      beside: sender.span,
    });
  }

  #report(): void {
    const [span, response] = [this.#span, this.#response];
    if (span && response) this.#inOrigin(() => span.end(response));
  }

  #findSender(): ModelSpan | undefined {
    const here = this.#here;
    if (isModelSpan(here) && !here.ended) return here.requests.offer(this);
    return waitingSpans.offer(this);
  }

  #openSpan(): ModelSpan {
    const { format, body } = this.#outgoing;
    const start = merged(this.asked, {
      operation: format.operation,
      startMillis: this.#startMillis,
      purpose: this.#here?.purpose,
      placement: placeRequest(this.#here),
    });
    const span = new ModelSpan(this.#source, start);
    this.#span = span;
    span.onInterrupt(() => this.endStream({ status: 'incomplete' }));
    if (!span.content) return span;
    guarded("A model call's content", () => span.setRequest({ input: format.readRequest(body, true).input }));
    return span;
  }
}

/** Not `instanceof`: the span may come from another copy of this package. */
function isModelSpan(activity: Activity | undefined): activity is ModelSpan {
  return activity?.kind === 'model';
}

/** A further request of a model span goes beside it. Below it, the two would pass for one call. */
function placeRequest(here: Activity | undefined): Placement {
  if (!isModelSpan(here) || !here.parent) return placeHere(false, here);
  return { parent: here.parent, context: here.parent.context };
}
