import type { AIMessage, BaseMessage } from '@langchain/core/messages';
import type { ChatGeneration, LLMResult } from '@langchain/core/outputs';
import { textMessage } from '../../core/genai/messages.js';
import type { Usage } from '../../core/genai/usage.js';
import { isObject } from '../../core/json/json.js';
import { type ModelResponse, ModelSpan } from '../../tracer/recorder/model-span.js';
import { endingOf } from './control-flow.js';
import { type Frame, type RunStart, startOf } from './frame.js';
import { toGenAiMessage } from './messages.js';

// The nodes in which createAgent and createReactAgent call their model.
const AGENT_NODES = new Set<unknown>(['model_request', 'agent']);

export function modelFrame(start: RunStart, prompt: (BaseMessage | string)[], parameters: unknown): Frame {
  const { source, parent, metadata } = start;
  const { graph, node } = parent ?? {};
  const settings = isObject(parameters) ? parameters : {};
  const provider = textOrNothing(metadata?.ls_provider);
  const model = textOrNothing(metadata?.ls_model_name ?? settings.model ?? settings.model_name);
  if (graph && !graph.configured && AGENT_NODES.has(node?.name)) {
    graph.configured = true;
    graph.activity.configure({ attributes: { model, tools: toolNames(settings.tools) } });
  }
  const { placement, conversationId } = startOf(start);
  const activity = new ModelSpan(source, {
    placement,
    conversationId,
    awaitsRequest: true,
    model,
    provider: provider?.includes('bedrock') ? 'aws_bedrock' : provider,
    settings: { temperature: metadata?.ls_temperature, max_tokens: metadata?.ls_max_tokens },
  });
  const input =
    activity.content &&
    prompt.map((item) => (typeof item === 'string' ? textMessage('user', item) : toGenAiMessage(item)));
  activity.setRequest({ settings, input });
  return {
    kind: 'model',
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
      const response: ModelResponse = extra?.cached ? {} : responseOf(generations[0], result?.llmOutput);
      if (activity.content) {
        response.output = generations.map(({ message, text = '' }) =>
          message ? toGenAiMessage(message) : textMessage('assistant', text),
        );
      }
      activity.end(response);
    },
    fail: (error) => activity.end(endingOf(error)),
  };
}

function responseOf(generation: Partial<ChatGeneration> | undefined, llmOutput: LLMResult['llmOutput']): ModelResponse {
  const reply = generation?.message as AIMessage | undefined;
  const { model_name: served, model }: Record<string, unknown> = reply?.response_metadata ?? {};
  return {
    // A streamed reply names its model only in the generation.
    model: textOrNothing(served ?? model ?? generation?.generationInfo?.model_name),
    // LangChain makes up an id for a reply that has none.
    id: reply?.id?.startsWith('run-') ? undefined : reply?.id,
    usage: usageOf(reply, llmOutput),
  };
}

/** `llmOutput` comes second: when streaming, some clients put one chunk's counts there. Zeros stand for no report. */
function usageOf(reply: AIMessage | undefined, llmOutput: LLMResult['llmOutput']): Usage | undefined {
  const usage = reply?.usage_metadata;
  if (usage?.input_tokens || usage?.output_tokens) {
    return {
      inputTokens: usage.input_tokens,
      // ChatOpenAI leaves out a count of zero.
      outputTokens: usage.output_tokens ?? (usage.total_tokens === usage.input_tokens ? 0 : undefined),
      cachedTokens: usage.input_token_details?.cache_read,
      cacheWriteTokens: usage.input_token_details?.cache_creation,
      reasoningTokens: usage.output_token_details?.reasoning,
    };
  }
  const { promptTokens, completionTokens } = llmOutput?.tokenUsage ?? {};
  return promptTokens ? { inputTokens: promptTokens, outputTokens: completionTokens } : undefined;
}

function toolNames(tools: unknown): string[] | undefined {
  if (!Array.isArray(tools)) return undefined;
  return tools.flatMap((tool) => textOrNothing(tool?.function?.name ?? tool?.name ?? tool?.type) ?? []);
}

function textOrNothing(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}
