import { GenAi, SAMPLING_SETTINGS, Spanledger } from '../../core/events/attributes.js';
import type { Asked, Format, Reply } from '../../core/genai/formats/format.js';
import { merged } from '../../core/merged.js';
import { bindingOf } from '../context/binding.js';
import { shared } from '../runtime/globals.js';
import { Activity, type Ending, type SpanOwner, type Start } from './activity.js';
import { estimateCall, violationUnder } from './budget-check.js';
import { askedTier, type Seller, type SetAttribute, writeReply, writeSeller } from './call-attributes.js';
import { type PooledRequest, RequestPool } from './request-pool.js';

function outputCapOf(settings: Record<string, unknown>): number | undefined {
  return (settings.max_tokens ??
    settings.maxTokens ??
    settings.max_output_tokens ??
    settings.maxOutputTokens ??
    settings.max_completion_tokens ??
    settings.maximumLength) as number | undefined;
}

/** The sampling settings in any framework's spelling, in the order of `SAMPLING_SETTINGS`. */
function samplingValues(settings: Record<string, unknown>): unknown[] {
  return [
    settings.temperature,
    settings.top_p ?? settings.topP,
    settings.top_k ?? settings.topK,
    outputCapOf(settings),
    settings.frequency_penalty ?? settings.frequencyPenalty,
    settings.presence_penalty ?? settings.presencePenalty,
    settings.seed,
  ];
}

export type ModelRequest = Asked & Seller;

export interface ModelResponse extends Reply, Ending {
  /** For a stream: how long after the start its first chunk came. */
  firstChunkMillis?: number;
}

export interface ModelStart extends Start, ModelRequest {
  /** Default: `chat`. */
  operation?: Format['operation'];
  /**
   * For a framework that cannot make this span the current one while it sends the request. A traced client then
   * completes this span all the same, and makes none of its own.
   */
  awaitsRequest?: boolean;
  /** The prompt in any shape, whose size a budget goes by. It is not recorded. */
  prompt?: unknown;
}

/** A request as a traced client saw it. */
export interface SeenRequest extends PooledRequest<ModelSpan> {
  readonly asked: ModelRequest;
  reply(): ModelResponse;
  /** Says that a span has recorded it. */
  recorded(): void;
}

type Pool = RequestPool<ModelSpan, SeenRequest>;

/** The model spans that wait for a request which cannot name them. */
export const waitingSpans = shared('waiting-spans', (): Pool => new RequestPool(false));

/** The seller's own reply outranks what a framework made of it. How the call ended is the framework's to say. */
function completed(told: ModelResponse, seen: ModelResponse): ModelResponse {
  const { usage, sideCalls, usageGap, region } = seen.usage ? seen : told;
  return merged(told, {
    usage,
    sideCalls,
    usageGap,
    region,
    serviceTier: seen.serviceTier ?? told.serviceTier,
    chargeUsd: seen.chargeUsd ?? told.chargeUsd,
    model: seen.model ?? told.model,
    id: seen.id ?? told.id,
    finishReasons: seen.finishReasons ?? told.finishReasons,
    firstChunkMillis: told.firstChunkMillis ?? seen.firstChunkMillis,
    output: told.output ?? seen.output,
  });
}

/** One call to a model. */
export class ModelSpan extends Activity {
  readonly #operation: Format['operation'];
  #model: string | undefined;
  #provider: string | undefined;
  #host: string | undefined;
  #seller: string | undefined;
  #serviceTier: string | undefined;
  #paid = false;
  #pool: Pool | undefined;

  constructor(owner: SpanOwner, start: ModelStart = {}) {
    const { operation = 'chat' } = start;
    const name = start.model ? `${operation} ${start.model}` : operation;
    super(owner, { name, kind: 'model', operation, event: 'model.invoke' }, start);
    this.#operation = operation;
    this.#model = start.model;
    this.setRequest(start);
    if (start.awaitsRequest) this.#pool = waitingSpans.open(this);
    // A span that is given its start tells of a call that has been made already.
    if (start.startMillis === undefined) this.#checkBudget(start);
  }

  /** Sets aside what the call may use, if it is under a budget. `request` is whatever shows the size of its prompt. */
  holdBudget(request: unknown, asked: ModelRequest): void {
    const budget = bindingOf(this.span)?.budget;
    if (!budget || this.ended) return;
    const settings = asked.settings as Record<string, unknown> | undefined;
    const plan = {
      model: asked.model ?? this.#model,
      provider: asked.provider ?? this.#provider,
      host: asked.host ?? this.#host,
      seller: asked.seller ?? this.#seller,
      serviceTier: this.#serviceTier,
      maxOutputTokens: settings && outputCapOf(settings),
    };
    budget.hold(this.span, estimateCall(plan, request, this.run.policy.prices));
  }

  /** A framework's call cannot be refused from here, but ending the budget aborts it before it is sent. */
  #checkBudget(start: ModelStart): void {
    const budget = bindingOf(this.span)?.budget;
    if (budget && !budget.refusal(violationUnder(this.parent ?? this))) this.holdBudget(start.prompt, start);
  }

  /** Takes the requests that are sent while this span is the current one. */
  get requests(): Pool {
    this.#pool ??= new RequestPool<ModelSpan, SeenRequest>(true).open(this);
    return this.#pool;
  }

  /** For frameworks that tell what was asked only later. */
  setRequest({ model, provider, host, seller, settings, input }: ModelRequest): void {
    this.#name(model);
    this.#provider = provider || this.#provider;
    this.#host = host || this.#host;
    this.#seller = seller || this.#seller;
    this.set(GenAi.requestModel, model);
    if (settings) this.#setSettings(settings as Record<string, unknown>);
    this.setMessages(GenAi.inputMessages, input);
  }

  override end(told: ModelResponse = {}): void {
    const request = this.#pool?.close(this, told);
    if (request) this.setRequest(request.asked);
    this.#end(request ? completed(told, request.reply()) : told);
    request?.recorded();
    this.#pool?.release();
  }

  #end(response: ModelResponse): void {
    const pays = response.usage !== undefined || response.chargeUsd !== undefined;
    const unpaid = pays && !this.#paid;
    if (pays) this.#paid = true;
    if (this.ended) {
      if (unpaid) this.#payLate(response);
      return;
    }
    this.#name(response.model);
    const set: SetAttribute = (key, value) => this.set(key, value);
    const sold = { model: this.#model, provider: this.#provider, host: this.#host, seller: this.#seller };
    writeSeller(sold, this.source.provider, set);
    writeReply(response, set);
    this.setMessages(GenAi.outputMessages, response.output);
    super.end(response);
  }

  #setSettings(settings: Record<string, unknown>): void {
    const values = samplingValues(settings);
    SAMPLING_SETTINGS.forEach(({ attribute }, index) => {
      if (Number.isFinite(values[index])) this.set(attribute, values[index] as number);
    });
    this.#serviceTier = askedTier(settings) ?? this.#serviceTier;
    this.set(Spanledger.requestTier, this.#serviceTier);
  }

  /** The answer came after this span was ended for it. The call has been told of, but not its spend. */
  #payLate(response: ModelResponse): void {
    const late = new ModelSpan(this.parent ?? this, {
      operation: this.#operation,
      model: this.#model,
      provider: this.#provider,
      host: this.#host,
      seller: this.#seller,
      settings: { serviceTier: this.#serviceTier },
      startMillis: this.startMillis,
    });
    late.set(Spanledger.duplicateOf, this.span.spanContext().spanId);
    late.end(response);
  }

  #name(model: string | undefined): void {
    if (!model || this.#model) return;
    this.#model = model;
    this.span.updateName(`${this.#operation} ${model}`);
  }
}
