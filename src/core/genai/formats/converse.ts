import { total } from '../../total.js';
import type { Billing } from '../billing.js';
import { conversationOf } from '../messages.js';
import { messageParts } from '../parts.js';
import { completeFromTotal } from '../token-total.js';
import { countOf, entryAt, type Fields, fieldsOf, listOf, nameOf, namesOf, textOf, unlessEmpty } from './fields.js';
import { type Format, type Reply, replyOf, type StreamReader } from './format.js';

/** Bedrock's Converse API, as the AWS SDK gives it: a stream's event is `{ contentBlockDelta: … }` or the like. */
export const bedrockConverse: Format = {
  operation: 'chat',
  readRequest(body, content) {
    const request = fieldsOf(body);
    return {
      model: nameOf(request.modelId),
      settings: { ...fieldsOf(request.inferenceConfig), serviceTier: tierOf(request) },
      input: content ? conversationOf(request.system, listOf(request.messages)) : undefined,
    };
  },
  readReply,
  readUsage,
  readStream: (content) => new ConverseStream(content),
  eventsWithFacts: /"(messageStop|metadata)"/,
};

function readReply(body: unknown, content: boolean): Reply {
  const reply = fieldsOf(body);
  const { message } = fieldsOf(reply.output);
  return replyOf(readUsage(reply.usage), {
    model: nameOf(fieldsOf(fieldsOf(reply.trace).promptRouter).invokedModelId),
    id: nameOf(fieldsOf(reply.$metadata).requestId),
    serviceTier: tierOf(reply),
    finishReasons: namesOf([reply.stopReason]),
    output: content && message ? [{ role: 'assistant', parts: messageParts(fieldsOf(message).content) }] : undefined,
  });
}

/** Latency-optimised inference has prices of its own, as a tier does. */
function tierOf({ serviceTier, performanceConfig }: Fields): string | undefined {
  return fieldsOf(performanceConfig).latency === 'optimized' ? 'optimized' : nameOf(fieldsOf(serviceTier).type);
}

/** Bedrock counts cached tokens outside the input. Nova's own format ends their names in `Count`. */
function readUsage(value: unknown): Billing {
  const block = fieldsOf(value);
  const fresh = countOf(block.inputTokens);
  const cachedTokens = countOf(block.cacheReadInputTokens ?? block.cacheReadInputTokenCount);
  const cacheWriteTokens = countOf(block.cacheWriteInputTokens ?? block.cacheWriteInputTokenCount);
  const keptAnHour = listOf(block.cacheDetails).filter(({ ttl }) => ttl === '1h');
  const usage = unlessEmpty({
    inputTokens: fresh === undefined ? undefined : fresh + (cachedTokens ?? 0) + (cacheWriteTokens ?? 0),
    outputTokens: countOf(block.outputTokens),
    cachedTokens,
    cacheWriteTokens,
    cacheWrite1hTokens: total(keptAnHour, ({ inputTokens }) => countOf(inputTokens) ?? 0) || undefined,
    otherToolCalls: total(Object.values(fieldsOf(block.serverToolUsage)), (calls) => countOf(calls) ?? 0) || undefined,
  });
  return usage ? completeFromTotal(usage, countOf(block.totalTokens)) : {};
}

interface Block {
  text?: string;
  reasoningText?: string;
  toolUse?: Record<string, unknown>;
}

class ConverseStream implements StreamReader {
  readonly #content: boolean;
  readonly #reply: Record<string, unknown> = {};
  readonly #blocks = new Map<unknown, Block>();

  constructor(content: boolean) {
    this.#content = content;
  }

  add(event: unknown): void {
    const { contentBlockStart, contentBlockDelta, messageStop, metadata } = fieldsOf(event);
    if (messageStop || metadata) Object.assign(this.#reply, fieldsOf(messageStop ?? metadata));
    else if (this.#content && (contentBlockStart || contentBlockDelta)) {
      const { contentBlockIndex, start, delta } = fieldsOf(contentBlockStart ?? contentBlockDelta);
      this.#grow(contentBlockIndex, fieldsOf(start ?? delta));
    }
  }

  reply(): Reply {
    const content = [...this.#blocks.values()].filter((block) => Object.keys(block).length > 0);
    return readReply({ ...this.#reply, output: { message: { content } } }, this.#content);
  }

  #grow(index: unknown, { text, reasoningContent, toolUse }: Fields): void {
    const block = entryAt<Block>(this.#blocks, index, () => ({}));
    const thought = fieldsOf(reasoningContent).text;
    if (text) block.text = textOf(block.text) + textOf(text);
    if (thought) block.reasoningText = textOf(block.reasoningText) + textOf(thought);
    if (!toolUse) return;
    const input = textOf(block.toolUse?.input) + textOf(fieldsOf(toolUse).input);
    block.toolUse = { ...block.toolUse, ...fieldsOf(toolUse), input };
  }
}
