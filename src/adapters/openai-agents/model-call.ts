import type { GenerationSpanData, ResponseSpanData } from '@openai/agents';
import { textMessage } from '../../core/genai/messages.js';
import type { Activity } from '../../tracer/recorder/activity.js';
import { ModelSpan } from '../../tracer/recorder/model-span.js';
import { guarded } from '../../tracer/runtime/problems.js';
import type { AgentVisit } from './agent-visit.js';
import { readExchange } from './exchange.js';
import type { Failure } from './failure.js';
import { type Item, itemMessages } from './items.js';
import { recordHostedTool } from './tool-call.js';
import type { Turn } from './turn.js';

/** Starts a response or generation span's record, and says how to end it. */
export function startModelCall(parent: Activity, visit?: AgentVisit, turn?: Turn) {
  const activity = new ModelSpan(parent);
  visit?.progress.callStarted();

  function end(data: ResponseSpanData | GenerationSpanData, error: Failure | undefined): void {
    const exchange = readExchange(data);
    const { history, reply, instructions, servedModel, usage } = exchange;
    // Content that cannot be read must not cost the usage.
    const convert = (items: Item[] | undefined) =>
      activity.content && items && guarded("A model call's content", () => itemMessages(items));
    const messages = convert(history);
    activity.setRequest({
      model: exchange.model ?? (servedModel ? undefined : visit?.hints?.model),
      provider: exchange.provider,
      settings: exchange.settings,
      input: messages && instructions ? [textMessage('system', instructions), ...messages] : messages,
    });
    // A stream that the caller leaves ends its span with a request, no reply and no error.
    const left = !error && history !== undefined && reply === undefined && usage === undefined;
    visit?.callEnded(exchange, !error && !left, messages);
    const status = left ? 'cancelled' : undefined;
    const response = { model: servedModel, id: exchange.id, usage, output: convert(reply), error, status } as const;
    if (turn) turn.endCall(activity, response);
    else activity.end(response);
    for (const item of exchange.hosted) recordHostedTool(parent, item);
  }
  return { activity, end };
}
