import { conversationOf, textMessage } from '../messages.js';
import { anthropicMessages } from './anthropic.js';
import { chatCompletions } from './chat.js';
import { bedrockConverse } from './converse.js';
import { embeddings } from './embeddings.js';
import { countOf, type Fields, fieldsOf, listOf, namesOf, textOf } from './fields.js';
import type { Asked, Format, Reply, StreamReader } from './format.js';

// Bedrock's InvokeModel passes on each maker's own format, and adds its own count of the tokens.

/** The format of `InvokeModel` for a model id or ARN. */
export function invokeModelFormat(modelId: string): Format {
  return /embed/.test(modelId) ? embeddings : invokeModel;
}

export const invokeModel: Format = {
  operation: 'chat',
  readRequest,
  readReply(body, content) {
    const reply = fieldsOf(body);
    const format = formatOfBody(reply);
    return withoutModel(format ? format.readReply(reply, content) : readText(reply, textIn(reply), content));
  },
  readUsage: bedrockConverse.readUsage,
  readStream: (content) => new InvokeStream(content),
  eventsWithFacts: /^/,
};

/** Bedrock's own count: the `x-amzn-bedrock-…-token-count` headers of a whole reply. */
export function withCountedTokens(reply: Reply, header: (name: string) => string | null | undefined): Reply {
  const count = (name: string): number => Number(header(`x-amzn-bedrock-${name}-token-count`) ?? Number.NaN);
  const counted = withMetrics(reply, {
    inputTokenCount: count('input'),
    outputTokenCount: count('output'),
    cacheReadInputTokenCount: count('cache-read-input'),
    cacheWriteInputTokenCount: count('cache-write-input'),
  });
  const optimized = header('x-amzn-bedrock-performanceconfig-latency') === 'optimized';
  const serviceTier = optimized ? 'optimized' : (header('x-amzn-bedrock-service-tier') ?? reply.serviceTier);
  return { ...counted, serviceTier, id: reply.id ?? header('x-amzn-requestid') ?? undefined };
}

/** The maker's usage says more, such as how long the cache is kept. */
function withMetrics(reply: Reply, metrics: Fields): Reply {
  if ((reply.usage && reply.usageGap !== 'partial') || countOf(metrics.inputTokenCount) === undefined) return reply;
  const block = { ...metrics, inputTokens: metrics.inputTokenCount, outputTokens: metrics.outputTokenCount };
  return { ...reply, usageGap: undefined, ...bedrockConverse.readUsage(block) };
}

/** The maker's name for a model leaves out the inference profile, on which the price depends. */
function withoutModel(reply: Reply): Reply {
  return { ...reply, model: undefined };
}

function readRequest(body: unknown, content: boolean): Asked {
  const request = fieldsOf(body);
  const settings = { ...request, ...fieldsOf(request.inferenceConfig) };
  if (!content) return { settings };
  const prompt = textOf(request.prompt ?? request.inputText ?? request.message);
  return {
    settings,
    input: prompt ? [textMessage('user', prompt)] : conversationOf(request.system, listOf(request.messages)),
  };
}

/** The maker's format of a whole reply, or of a stream's first event. */
export function formatOfBody(value: Fields): Format | undefined {
  if (value.choices) return chatCompletions;
  if (value.output || value.messageStart || value.contentBlockDelta) return bedrockConverse;
  return value.type === 'message_start' || Array.isArray(value.content) ? anthropicMessages : undefined;
}

// Meta, Mistral, Cohere and Titan answer with plain text.
const resultOf = (reply: Fields): Fields => listOf(reply.outputs ?? reply.results ?? reply.generations)[0] ?? reply;

function textIn(reply: Fields): string {
  const { generation, outputText, text } = resultOf(reply);
  return textOf(generation ?? outputText ?? text);
}

function readText(reply: Fields, text: string, content: boolean): Reply {
  const { stop_reason, completionReason, finish_reason } = resultOf(reply);
  return {
    finishReasons: namesOf([stop_reason ?? completionReason ?? finish_reason]),
    output: content && text ? [textMessage('assistant', text)] : undefined,
  };
}

class InvokeStream implements StreamReader {
  readonly #content: boolean;
  #reader: StreamReader | undefined;
  #last: Fields = {};
  #text = '';

  constructor(content: boolean) {
    this.#content = content;
  }

  add(value: unknown): void {
    this.#last = fieldsOf(value);
    this.#reader ??= formatOfBody(this.#last)?.readStream(this.#content);
    if (this.#reader) this.#reader.add(value);
    else if (this.#content) this.#text += textIn(this.#last);
  }

  reply(): Reply {
    const reply = this.#reader?.reply() ?? readText(this.#last, this.#text, this.#content);
    return withMetrics(withoutModel(reply), fieldsOf(this.#last['amazon-bedrock-invocationMetrics']));
  }
}
