import { total } from '../../total.js';
import type { Billing } from '../billing.js';
import { toMessages } from '../messages.js';
import { countOf, errorOf, fieldsOf, listOf, nameOf, namesOf, textOf, withCounts } from './fields.js';
import { type Format, type Reply, replyOf } from './format.js';
import { readGeminiUsage } from './gemini-usage.js';

/** Gemini's Interactions API (@google/genai 3.12). Of its messages, only a prompt that is plain text is recorded. */
export const interactions: Format = {
  operation: 'chat',
  readRequest(body, content) {
    const request = fieldsOf(body);
    const text = content && textOf(request.input);
    return { model: nameOf(request.model), settings: request, input: text ? toMessages([text], 'user') : undefined };
  },
  readReply,
  readUsage,
  readStream() {
    const interaction: Record<string, unknown> = {};
    return {
      add(event) {
        Object.assign(interaction, fieldsOf(fieldsOf(event).interaction));
        interaction.error ??= fieldsOf(event).error;
      },
      reply: () => readReply(interaction),
    };
  },
  eventsWithFacts: /"(interaction|error)"/,
};

function readReply(body: unknown): Reply {
  const { model, id, usage, status, service_tier, error } = fieldsOf(body);
  const isOpen = status === 'in_progress' || status === 'queued';
  return replyOf(isOpen ? {} : readUsage(usage), {
    model: nameOf(model),
    id: nameOf(id),
    serviceTier: nameOf(service_tier),
    finishReasons: isOpen ? undefined : namesOf([status]),
    error: errorOf(error),
  });
}

/** The counts are those of `generateContent` under other names. */
function readUsage(value: unknown): Billing {
  const block = fieldsOf(value);
  const billing = readGeminiUsage({
    promptTokenCount: block.total_input_tokens,
    toolUsePromptTokenCount: block.total_tool_use_tokens,
    cachedContentTokenCount: block.total_cached_tokens,
    candidatesTokenCount: block.total_output_tokens,
    thoughtsTokenCount: block.total_thought_tokens,
    totalTokenCount: block.total_tokens,
    promptTokensDetails: byModality(block.input_tokens_by_modality),
    toolUsePromptTokensDetails: byModality(block.tool_use_tokens_by_modality),
    cacheTokensDetails: byModality(block.cached_tokens_by_modality),
    candidatesTokensDetails: byModality(block.output_tokens_by_modality),
  });
  const grounded = total(listOf(block.grounding_tool_count), ({ count }) => countOf(count) ?? 0);
  return withCounts(billing, { otherToolCalls: grounded || undefined });
}

function byModality(list: unknown): object[] | undefined {
  if (!list) return undefined;
  return listOf(list).map(({ modality, tokens }) => ({ modality: textOf(modality).toUpperCase(), tokenCount: tokens }));
}
