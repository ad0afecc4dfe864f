import type { Billing } from '../billing.js';
import { toMessages } from '../messages.js';
import { errorOf, fieldsOf, nameOf, textOf } from './fields.js';
import type { Format, Reply, StreamReader } from './format.js';
import { readOpenAiUsage } from './openai-usage.js';

// Requests that are billed and are no conversation. Their images and sound are never recorded.

/** OpenAI's images API. Output is all image, unless the usage splits it. */
export const images = mediaFormat((block) => {
  const billing = readOpenAiUsage(block);
  const { usage } = billing;
  if (usage && !fieldsOf(block).output_tokens_details) usage.outputImageTokens = usage.outputTokens;
  return billing;
});

/** OpenAI's transcriptions and translations. Audio has a rate of its own, so the usage must tell how much there was. */
export const transcription = mediaFormat((block) => {
  const billing = readOpenAiUsage(block);
  if (billing.usage?.inputTokens && !billing.usage.inputAudioTokens) billing.usageGap = 'partial';
  return billing;
});

/** OpenAI's speech API. Plain audio has no usage, but older models are billed by the character. */
export const speech: Format = {
  ...mediaFormat(readOpenAiUsage),
  readOpaque(request) {
    const characters = [...textOf(fieldsOf(request).input)].length;
    return characters > 0 ? { usage: { characters } } : {};
  },
};

/** OpenAI's Decisions API. The price table does not say that it charges a model's usual rates. */
export const decisions = mediaFormat((block) => {
  const billing = readOpenAiUsage(block);
  if (billing.usage) billing.usageGap = 'partial';
  return billing;
});

/** Videos, batches, reranking and the like: a call whose reply tells nothing that can be priced. */
export const unmetered = mediaFormat(() => ({}));

function mediaFormat(readUsage: (block: unknown) => Billing): Format {
  function readReply(body: unknown): Reply {
    const { usage, error } = fieldsOf(body);
    return { ...readUsage(usage), error: errorOf(error) };
  }

  function readStream(): StreamReader {
    let reply: Reply = {};
    return {
      add(event) {
        if (!/\.(completed|done)$/.test(textOf(fieldsOf(event).type))) return;
        // With several images, nothing says whether each event counts its own or all.
        const isFurther = reply.usage !== undefined;
        reply = { ...readReply(event), finishReasons: ['completed'] };
        if (isFurther) reply.usageGap = 'partial';
      },
      reply: () => reply,
    };
  }

  return {
    operation: 'generate_content',
    readRequest(body, content) {
      const { model, prompt, input } = fieldsOf(body);
      const text = content && textOf(prompt ?? input);
      return { model: nameOf(model), input: text ? toMessages([text], 'user') : undefined };
    },
    readReply,
    readOpaque: () => ({}),
    readUsage,
    readStream,
    eventsWithFacts: /\.(completed|done)"/,
  };
}
