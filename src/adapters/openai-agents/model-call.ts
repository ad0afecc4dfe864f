import type { GenerationSpanData, ResponseSpanData } from '@openai/agents';
import { textMessage } from '../../core/genai/messages.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import { type ModelResponse, ModelSpan } from '../../tracer/recorder/model-span.js';
import { guarded } from '../../tracer/runtime/problems.js';
import type { AgentVisit } from './agent-visit.js';
import { readExchange } from './exchange.js';
import type { Failure } from './failure.js';
import { type Item, itemMessages } from './items.js';
import { recordHostedTool } from './tool-call.js';
import type { Turn } from './turn.js';

/** A response or generation span. */
export class ModelCall {
  readonly activity: ModelSpan;
  readonly #parent: Activity;
  readonly #visit: AgentVisit | undefined;
  readonly #turn: Turn | undefined;

  constructor(parent: Activity, visit?: AgentVisit, turn?: Turn) {
    this.activity = new ModelSpan(parent);
    this.#parent = parent;
    this.#visit = visit;
    this.#turn = turn;
    visit?.callStarted();
  }

  end(data: ResponseSpanData | GenerationSpanData, error: Failure | undefined): void {
    const exchange = readExchange(data);
    const { history, reply, instructions, servedModel, usage } = exchange;
    const { activity } = this;
    // Content that cannot be read must not cost the usage.
    const convert = (items: Item[] | undefined) =>
      activity.content && items && guarded("A model call's content", () => itemMessages(items));
    const messages = convert(history);
    activity.setRequest({
      model: exchange.model ?? (servedModel ? undefined : this.#visit?.hints?.model),
      provider: exchange.provider,
      settings: exchange.settings,
      input: messages && instructions ? [textMessage('system', instructions), ...messages] : messages,
    });
    // A stream that the caller leaves ends its span with a request, no reply and no error.
    const left = !error && history !== undefined && reply === undefined && usage === undefined;
    this.#visit?.callEnded(exchange, !error && !left, messages);
    const status = left ? 'cancelled' : undefined;
    const response: ModelResponse = {
      model: servedModel,
      id: exchange.id,
      usage,
      output: convert(reply),
      error,
      status,
    };
    if (this.#turn) this.#turn.endCall(activity, response);
    else activity.end(response);
    for (const item of exchange.hosted) recordHostedTool(this.#parent, item);
  }
}
