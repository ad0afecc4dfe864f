import { conversationOf } from '../messages.js';
import { messageParts } from '../parts.js';
import { readAnthropicUsage } from './anthropic-usage.js';
import { entryAt, errorOf, type Fields, fieldsOf, listOf, nameOf, namesOf, textOf, withCounts } from './fields.js';
import { type Format, type Reply, replyOf, type StreamReader } from './format.js';

/** Anthropic's Messages API, also as Bedrock's `InvokeModel` and Vertex AI serve it. */
export const anthropicMessages: Format = {
  operation: 'chat',
  readRequest(body, content) {
    const request = fieldsOf(body);
    const input = content ? conversationOf(request.system, listOf(request.messages)) : undefined;
    return { model: nameOf(request.model), settings: request, input };
  },
  readReply,
  readUsage: readAnthropicUsage,
  readStream: (content) => new MessagesStream(content),
  eventsWithFacts: /"(message_start|message_delta|server_tool_use|error)"/,
};

// https://platform.claude.com/docs/en/build-with-claude/refusals-and-fallback/pricing
const BILLED_REFUSALS: readonly unknown[] = ['bio', 'frontier_llm', 'reasoning_extraction'];

function readReply(body: unknown, content: boolean): Reply {
  const reply = fieldsOf(body);
  const blocks = listOf(reply.content);
  const billing = readAnthropicUsage(reply.usage);
  withCounts(billing, { codeExecutions: codeExecutionsIn(blocks) });
  const refusedAtOnce = reply.stop_reason === 'refusal' && billing.usage?.outputTokens === 0;
  if (refusedAtOnce && !BILLED_REFUSALS.includes(fieldsOf(reply.stop_details).category)) billing.usageGap = 'refused';
  return replyOf(billing, {
    model: nameOf(reply.model),
    id: nameOf(reply.id),
    finishReasons: namesOf([reply.stop_reason]),
    output: content && reply.content ? [{ role: 'assistant', parts: messageParts(blocks) }] : undefined,
    error: errorOf(reply.error),
  });
}

/**
 * Containers are billed by the hour, except beside the 2026 versions of web search and web fetch. A reply names no version,
 * but only those can be called from code: https://platform.claude.com/docs/en/agents-and-tools/tool-use/code-execution-tool
 */
function codeExecutionsIn(blocks: readonly Fields[]): number | undefined {
  const tools = blocks.filter(({ type }) => type === 'server_tool_use');
  if (tools.some(isWebToolInCode)) return undefined;
  return tools.filter(({ name }) => textOf(name).endsWith('code_execution')).length || undefined;
}

function isWebToolInCode({ name, caller }: Fields): boolean {
  return textOf(name).startsWith('web_') && textOf(fieldsOf(caller).type).startsWith('code_execution');
}

/** A delta's field, and the field of the block that it adds to. */
const GROWING = [
  ['text', 'text'],
  ['thinking', 'thinking'],
  ['partial_json', 'json'],
] as const;

class MessagesStream implements StreamReader {
  readonly #content: boolean;
  readonly #message: Record<string, unknown> = {};
  readonly #usage: Record<string, unknown> = {};
  readonly #blocks = new Map<unknown, Record<string, unknown>>();
  #usageIsFinal = false;

  constructor(content: boolean) {
    this.#content = content;
  }

  add(value: unknown): void {
    const event = fieldsOf(value);
    if (event.type === 'content_block_delta') {
      if (this.#content) this.#grow(event.index, fieldsOf(event.delta));
    } else if (event.type === 'content_block_start') {
      const block = fieldsOf(event.content_block);
      if (this.#content || block.type === 'server_tool_use') this.#blocks.set(event.index, { ...block });
    } else if (event.type === 'message_start') {
      Object.assign(this.#message, fieldsOf(event.message));
      this.#addUsage(fieldsOf(event.message).usage);
    } else if (event.type === 'message_delta') {
      Object.assign(this.#message, fieldsOf(event.delta));
      this.#addUsage(event.usage);
      this.#usageIsFinal = true;
    } else if (event.type === 'error') this.#message.error = event.error;
  }

  reply(): Reply {
    const content = [...this.#blocks.values()].map(({ json, ...block }) => (json ? { ...block, input: json } : block));
    // After a fallback, the stream's first event names the model that declined.
    const fallback = listOf(this.#usage.iterations).findLast(({ type }) => type === 'fallback_message');
    const model = fallback?.model ?? this.#message.model;
    const reply = readReply({ ...this.#message, model, content, usage: this.#usage }, this.#content);
    if (reply.usage && !this.#usageIsFinal) reply.usageGap = 'partial';
    return reply;
  }

  #grow(index: unknown, delta: Fields): void {
    const block = entryAt<Record<string, unknown>>(this.#blocks, index, () => ({}));
    for (const [from, to] of GROWING) if (delta[from]) block[to] = textOf(block[to]) + textOf(delta[from]);
  }

  /** Counts are running totals, and null where they have not changed. */
  #addUsage(usage: unknown): void {
    for (const [name, value] of Object.entries(fieldsOf(usage))) if (value !== null) this.#usage[name] = value;
  }
}
