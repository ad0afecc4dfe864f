import { GenAi, SAMPLING_SETTINGS, Spanledger } from '../../core/events/attributes.js';
import type { Message } from '../../core/genai/messages.js';
import { providerOfModel } from '../../core/genai/provider.js';
import type { Usage } from '../../core/genai/usage.js';
import { Activity, type Ending, type SpanOwner, type Start } from './activity.js';

/** The sampling settings in any framework's spelling, in the order of `SAMPLING_SETTINGS`. */
function samplingValues(settings: Record<string, unknown>): unknown[] {
  return [
    settings.temperature,
    settings.top_p ?? settings.topP,
    settings.top_k ?? settings.topK,
    settings.max_tokens ??
      settings.maxTokens ??
      settings.max_output_tokens ??
      settings.maxOutputTokens ??
      settings.max_completion_tokens ??
      settings.maximumLength,
    settings.frequency_penalty ?? settings.frequencyPenalty,
    settings.presence_penalty ?? settings.presencePenalty,
    settings.seed,
  ];
}

export interface ModelRequest {
  model?: string;
  provider?: string;
  /** Any settings object: only known sampling settings are read from it. */
  settings?: object;
  input?: readonly Message[];
}

export interface ModelResponse extends Ending {
  /** The model that served the call. */
  model?: string;
  id?: string;
  /** Leave it out if the provider reported none. */
  usage?: Usage;
  output?: readonly Message[];
}

/** One call to a model. */
export class ModelSpan extends Activity {
  #model: string | undefined;
  #provider: string | undefined;
  #paid = false;

  constructor(owner: SpanOwner, start: Start & ModelRequest = {}) {
    const name = start.model ? `chat ${start.model}` : 'chat';
    super(owner, { name, kind: 'model', operation: 'chat', event: 'model.invoke' }, start);
    this.#model = start.model;
    this.setRequest(start);
  }

  /** For frameworks that tell what was asked only later. */
  setRequest({ model, provider, settings, input }: ModelRequest): void {
    this.#name(model);
    this.#provider = provider || this.#provider;
    this.set(GenAi.requestModel, model);
    if (settings) {
      const values = samplingValues(settings as Record<string, unknown>);
      SAMPLING_SETTINGS.forEach(({ attribute }, index) => {
        if (Number.isFinite(values[index])) this.set(attribute, values[index] as number);
      });
    }
    this.setMessages(GenAi.inputMessages, input);
  }

  override end(response: ModelResponse = {}): void {
    const { model, usage } = response;
    const unpaid = usage && !this.#paid;
    if (usage) this.#paid = true;
    if (this.ended) {
      if (unpaid) this.#payLate(response);
      return;
    }
    this.#name(model);
    const provider = this.#provider ?? providerOfModel(this.#model) ?? this.source.provider;
    this.set(GenAi.provider, provider === 'aws_bedrock' ? 'aws.bedrock' : provider);
    this.set(GenAi.responseModel, model);
    this.set(GenAi.responseId, response.id);
    if (usage) {
      this.set(GenAi.inputTokens, usage.inputTokens);
      this.set(GenAi.outputTokens, usage.outputTokens);
      this.set(GenAi.cachedTokens, usage.cachedTokens);
      this.set(GenAi.cacheWriteTokens, usage.cacheWriteTokens);
      this.set(GenAi.reasoningTokens, usage.reasoningTokens);
    }
    this.setMessages(GenAi.outputMessages, response.output);
    super.end(response);
  }

  /** The answer came after this span was ended for it. The call has been told of, but not its spend. */
  #payLate(response: ModelResponse): void {
    const { startMillis } = this;
    const late = new ModelSpan(this.parent ?? this, { model: this.#model, provider: this.#provider, startMillis });
    late.set(Spanledger.eventTypes, ['cost.record']);
    late.set(Spanledger.duplicateOf, this.span.spanContext().spanId);
    late.end(response);
  }

  #name(model: string | undefined): void {
    if (!model || this.#model) return;
    this.#model = model;
    this.span.updateName(`chat ${model}`);
  }
}
