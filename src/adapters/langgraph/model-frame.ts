import type { Serialized } from '@langchain/core/load/serializable';
import type { AIMessage, BaseMessage } from '@langchain/core/messages';
import type { ChatGeneration, LLMResult } from '@langchain/core/outputs';
import { fieldsOf, nameOf } from '../../core/genai/formats/fields.js';
import { textMessage } from '../../core/genai/messages.js';
import { type ModelResponse, ModelSpan } from '../../tracer/recorder/model-span.js';
import { nowMillis } from '../../tracer/runtime/clock.js';
import { endingOf } from './control-flow.js';
import { type Frame, type RunStart, startOf } from './frame.js';
import { toGenAiMessage } from './messages.js';
import { replyOf } from './model-reply.js';
import { requestOf } from './model-request.js';

// The nodes in which createAgent and createReactAgent call their model.
const AGENT_NODES = new Set<unknown>(['model_request', 'agent']);

export function modelFrame(
  start: RunStart,
  client: Serialized,
  prompt: (BaseMessage | string)[],
  parameters: unknown,
): Frame {
  const { source, parent, metadata } = start;
  const { graph, node } = parent ?? {};
  const settings = fieldsOf(parameters);
  const request = requestOf(client, metadata, settings);
  if (graph && !graph.configured && AGENT_NODES.has(node?.name)) {
    graph.configured = true;
    graph.activity.configure({ attributes: { model: request.model, tools: toolNames(settings.tools) } });
  }
  const { placement, conversationId } = startOf(start);
  const activity = new ModelSpan(source, {
    placement,
    conversationId,
    awaitsRequest: true,
    prompt,
    ...request,
  });
  const input =
    activity.content &&
    prompt.map((item) => (typeof item === 'string' ? textMessage('user', item) : toGenAiMessage(item)));
  activity.setRequest({ settings, input });
  const call = { provider: request.provider, model: request.model, parameters: settings, prompt };
  const latest: Record<string, unknown> = {};
  let firstChunkMillis: number | undefined;
  let chunks = 0;
  return {
    kind: 'model',
    streamed(chunk) {
      if (chunks++ === 0) firstChunkMillis = nowMillis() - activity.startMillis;
      const { generationInfo, message } = (chunk ?? {}) as Partial<ChatGeneration>;
      const { usage_metadata, response_metadata } = (message ?? {}) as Partial<AIMessage>;
      if (generationInfo?.finish_reason) Object.assign(latest, generationInfo);
      if (usage_metadata && response_metadata?.usage) latest.usage = response_metadata.usage;
    },
    activity,
    graph,
    node,
    end(output, extra) {
      const result = output as LLMResult;
      const generations = (result?.generations?.[0] ?? []) as Partial<ChatGeneration>[];
      const reply = generations[0]?.message as AIMessage | undefined;
      if (node && reply && !parent?.toolName) {
        if (graph) graph.lastReply = reply;
        for (let above: Frame['node'] = node; above; above = above.graph?.node) above.lastReply = reply;
      }
      // An answer from LangChain's cache was paid for once already.
      const response: ModelResponse = extra?.cached ? {} : replyOf(generations[0], result?.llmOutput, latest, call);
      // Some clients announce a whole reply as one token.
      if (chunks > 1) response.firstChunkMillis = firstChunkMillis;
      if (activity.content) {
        response.output = generations.map(({ message, text = '' }) =>
          message ? toGenAiMessage(message) : textMessage('assistant', text),
        );
      }
      activity.end(response);
    },
    fail: (error) => activity.end({ ...endingOf(error), firstChunkMillis }),
  };
}

function toolNames(tools: unknown): string[] | undefined {
  if (!Array.isArray(tools)) return undefined;
  return tools.flatMap((tool) => nameOf(tool?.function?.name ?? tool?.name ?? tool?.type) ?? []);
}
