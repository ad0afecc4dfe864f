import type { AIMessage } from '@langchain/core/messages';
import type { ChatGeneration, LLMResult } from '@langchain/core/outputs';
import type { Billing } from '../../core/genai/billing.js';
import { anthropicMessages } from '../../core/genai/formats/anthropic.js';
import { bedrockConverse } from '../../core/genai/formats/converse.js';
import { type Fields, fieldsOf, nameOf, namesOf, withCounts } from '../../core/genai/formats/fields.js';
import type { Reply } from '../../core/genai/formats/format.js';
import { readOpenAiUsage } from '../../core/genai/formats/openai-usage.js';
import { hostedToolCalls } from '../../core/genai/formats/responses.js';
import { type Call, gapIn } from './hidden-counts.js';

/**
 * What a model's reply says of its price. `latest` holds the last value that a stream gave for each field: LangChain joins
 * chunks by adding their numbers and appending their texts, which doubles whatever a seller repeats.
 */
export function replyOf(
  generation: Partial<ChatGeneration> | undefined,
  llmOutput: LLMResult['llmOutput'],
  latest: Fields,
  call: Call,
): Reply {
  const message = generation?.message as AIMessage | undefined;
  const said: Fields = { ...generation?.generationInfo, ...message?.response_metadata, ...latest };
  const raw = rawReply(said, message);
  const reply: Reply = raw?.usage ? raw : standardBilling(message, llmOutput);
  if (said.object === 'response') {
    const { output, model_name: model } = said;
    withCounts(reply, hostedToolCalls({ output, model, tools: call.parameters.tools }));
  }
  if (reply !== raw && reply.usage && message) reply.usageGap ??= gapIn(call, message, reply.usage);
  reply.model ??= nameOf(said.model_name ?? said.model);
  // LangChain makes up an id for a reply that has none.
  reply.id ??= nameOf(said.id) ?? (message?.id?.startsWith('run-') ? undefined : message?.id);
  reply.serviceTier ??= nameOf(said.service_tier);
  reply.chargeUsd ??= raw?.chargeUsd;
  reply.finishReasons ??= namesOf([said.finishReason ?? said.finish_reason ?? said.status]);
  return reply;
}

/** Reads the provider's own usage block, where the client passes it on. */
function rawReply(said: Fields, message: AIMessage | undefined): Reply | undefined {
  const streamed = fieldsOf(said.metadata);
  const block = fieldsOf(said.usage ?? streamed.usage);
  const standard = message?.usage_metadata;
  if ('inputTokens' in block && String(said.model_provider).includes('bedrock')) {
    return bedrockConverse.readReply({ ...said, ...streamed, ...fieldsOf(said.messageStop) }, false);
  }
  if (said.model_provider === 'anthropic' && standard && Object.keys(block).some((key) => key !== 'cost')) {
    // From a stream's block the client takes out these two counts.
    const { cache_read = 0, cache_creation = 0 } = standard.input_token_details ?? {};
    const input_tokens = standard.input_tokens - cache_read - cache_creation;
    const usage = { input_tokens, output_tokens: standard.output_tokens, ...block };
    return anthropicMessages.readReply({ ...message.additional_kwargs, usage, content: message.content }, false);
  }
  const billing = readOpenAiUsage(block);
  const input = block.prompt_tokens ?? (said.object === 'response' ? block.input_tokens : undefined);
  const agrees = input !== undefined && (!standard?.input_tokens || standard.input_tokens === input);
  return agrees ? billing : { chargeUsd: input === undefined ? billing.chargeUsd : undefined };
}

/** LangChain's own counts are the Responses API's under other names. Older clients have them only in `llmOutput`. */
function standardBilling(message: AIMessage | undefined, llmOutput: LLMResult['llmOutput']): Billing {
  const usage = message?.usage_metadata;
  if (!usage?.input_tokens && !usage?.output_tokens) {
    const { promptTokens, completionTokens, totalTokens } = llmOutput?.tokenUsage ?? {};
    return readOpenAiUsage({ input_tokens: promptTokens, output_tokens: completionTokens, total_tokens: totalTokens });
  }
  const { input_token_details: input = {}, output_token_details: output = {}, total_tokens } = usage;
  const media = ({ audio, image, video }: Fields) => ({
    audio_tokens: audio,
    image_tokens: image,
    video_tokens: video,
  });
  return readOpenAiUsage({
    input_tokens: usage.input_tokens,
    // ChatOpenAI leaves out a count of zero.
    output_tokens: usage.output_tokens ?? (total_tokens === usage.input_tokens ? 0 : undefined),
    total_tokens,
    input_tokens_details: {
      cached_tokens: input.cache_read,
      cache_write_tokens: input.cache_creation,
      ...media(input),
    },
    output_tokens_details: { reasoning_tokens: output.reasoning, ...media(output) },
  });
}
