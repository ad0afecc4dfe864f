import { type ModelRequest, OpenAIChatCompletionsModel, OpenAIResponsesModel } from '@openai/agents';
import { chatCompletions } from '../../core/genai/formats/chat.js';
import type { Format } from '../../core/genai/formats/format.js';
import { responses } from '../../core/genai/formats/responses.js';
import { sellerAt } from '../../core/pricing/sellers.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { guarded } from '../../tracer/runtime/problems.js';
import { aroundModelCalls, findBaseUrl, type ModelClass, modelNameOf } from './compat.js';
import { type ModelSignals, signals } from './signals.js';

/** The SDK's spans name no host, and a stream's span has lost the served model, the tier and the seller's charge. */
export function hearModels(): void {
  hear(OpenAIResponsesModel, responses);
  hear(OpenAIChatCompletionsModel, chatCompletions);
}

function hear(type: ModelClass, format: Format): void {
  aroundModelCalls(type, {
    async whole(model, [request], proceed) {
      const ofModel: ModelSignals = { asked: askedOf(model, request) };
      let body: unknown;
      try {
        const response = await signals.run({ ofModel }, proceed);
        body = response.providerData;
        return response;
      } finally {
        ofModel.returned = {
          reply: request.tracing === 'enabled_without_data' && body ? format.readReply(body, false) : undefined,
        };
        guarded('A model call', () => ofModel.onReturn?.());
      }
    },
    streamed(model, [request], proceed) {
      const stream = format.readStream(false);
      const ofModel: ModelSignals = { asked: askedOf(model, request), stream };
      const startMillis = nowMillis();
      const events = proceed()[Symbol.asyncIterator]();
      const next = events.next.bind(events);
      // A generator runs in the context of whoever asks for its next value.
      events.next = async () => {
        const step = await signals.run({ ofModel }, next);
        if (step.done) return step;
        ofModel.firstChunkMillis ??= nowMillis() - startMillis;
        if (step.value.type === 'model') stream.add(step.value.event);
        return step;
      };
      return events as typeof events & AsyncIterable<never>;
    },
  });
}

function askedOf(model: object, request: ModelRequest): ModelSignals['asked'] {
  const asked = { settings: { serviceTier: request?.modelSettings?.providerData?.service_tier } };
  if (request?.tracing) findBaseUrl(model, (url) => Object.assign(asked, { model: modelNameOf(model) }, sellerAt(url)));
  return asked;
}
