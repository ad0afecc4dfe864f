import type { Billing } from '../billing.js';
import { toMessages } from '../messages.js';
import { errorOf, fieldsOf, nameOf, positive } from './fields.js';
import type { Format, Reply } from './format.js';
import { gemini } from './gemini.js';
import { readOpenAiUsage } from './openai-usage.js';

/** Embeddings in the shapes of OpenAI, Voyage, Gemini and Amazon Titan. The vectors are never recorded. */
export const embeddings: Format = {
  operation: 'embeddings',
  readRequest(body, content) {
    const { model, input, inputText } = fieldsOf(body);
    const texts = content ? [input ?? inputText].flat().filter((text) => typeof text === 'string') : undefined;
    return { model: nameOf(model), input: texts && toMessages(texts, 'user') };
  },
  readReply,
  readUsage,
  readStream() {
    let reply: Reply = {};
    return {
      add(event) {
        reply = readReply(event);
      },
      reply: () => reply,
    };
  },
  eventsWithFacts: /^/,
};

function readReply(body: unknown): Reply {
  const { model, id, usage, usageMetadata, inputTextTokenCount, error } = fieldsOf(body);
  const billing = usageMetadata
    ? gemini.readUsage(usageMetadata)
    : readUsage(usage ?? { prompt_tokens: inputTextTokenCount });
  return { ...billing, model: nameOf(model), id: nameOf(id), error: errorOf(error) };
}

/** All tokens are input, so the total counts where it is given. */
function readUsage(value: unknown): Billing {
  const block = fieldsOf(value);
  return readOpenAiUsage({ ...block, prompt_tokens: positive(block.total_tokens) ?? block.prompt_tokens });
}
