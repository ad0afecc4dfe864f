import type { GenerationSpanData, ResponseSpanData } from '@openai/agents';
import { type Item, itemMessages } from '../../core/genai/formats/responses-items.js';
import { textMessage } from '../../core/genai/messages.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import { ModelSpan } from '../../tracer/recorder/model-span.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { guarded } from '../../tracer/runtime/problems.js';
import type { AgentVisit } from './agent-visit.js';
import { isFromOpenAiModel } from './compat.js';
import { readExchange } from './exchange.js';
import type { Failure } from './failure.js';
import { requestOf } from './other-copies.js';
import { signals } from './signals.js';
import { recordHostedTool } from './tool-call.js';
import type { Turn } from './turn.js';

/** Starts a response or generation span's record, and says how to end it. */
export function startModelCall(parent: Activity, visit?: AgentVisit, turn?: Turn) {
  const activity = new ModelSpan(parent);
  const heard = signals.getStore()?.ofModel;
  visit?.progress.callStarted();

  function end(data: ResponseSpanData | GenerationSpanData, error: Failure | undefined, ofOtherCopy = false): void {
    const exchange = readExchange(data);
    const { history, reply, instructions } = exchange;
    const streamed = heard?.stream?.reply();
    const told = streamed?.usage ? streamed : exchange.told;
    // Content that cannot be read must not cost the usage.
    const convert = (items: Item[] | undefined) =>
      activity.content && items && guarded("A model call's content", () => itemMessages(items));
    const messages = convert(history);
    const unwrapped = ofOtherCopy && !heard && isFromOpenAiModel(data);
    const asked = unwrapped ? requestOf(data) : heard?.asked;
    if (asked) activity.setRequest(asked);
    // The span of a Chat Completions stream has lost the served model, the tier and the seller's charge.
    const rebuilt = data.type === 'generation' && visit?.progress.mayStream !== false;
    if (unwrapped && !error && (rebuilt || !reply)) told.usageGap = 'partial';
    activity.setRequest({
      model: exchange.model ?? asked?.model ?? (told.model ? undefined : visit?.hints?.model),
      provider: exchange.provider,
      settings: exchange.settings,
      input: messages && instructions ? [textMessage('system', instructions), ...messages] : messages,
    });
    // A stream that the caller leaves ends its span with a request, no reply and no error.
    const left = !error && history !== undefined && reply === undefined && told.usage === undefined;
    visit?.callEnded(exchange, !error && !left, messages);
    const status = left ? 'cancelled' : undefined;
    const { firstChunkMillis } = heard ?? {};
    const ending = { output: convert(reply), error, status, firstChunkMillis, endMillis: nowMillis() } as const;
    const finish = (): void => {
      const response = Object.assign(heard?.returned?.reply ?? told, ending);
      response.model ??= streamed?.model;
      if (turn) turn.endCall(activity, response);
      else activity.end(response);
    };
    // Without `traceIncludeSensitiveData`, only what the call returns shows its reply.
    if (heard && !heard.stream && !heard.returned && !reply && !error) heard.onReturn = finish;
    else finish();
    for (const item of exchange.hosted) recordHostedTool(parent, item);
  }
  return { activity, end };
}
