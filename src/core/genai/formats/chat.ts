import { total } from '../../total.js';
import { type Message, toMessage } from '../messages.js';
import { entryAt, errorOf, type Fields, fieldsOf, listOf, nameOf, namesOf, textOf, withCounts } from './fields.js';
import { type Format, type Reply, replyOf, type StreamReader } from './format.js';
import { readOpenAiUsage } from './openai-usage.js';

/** OpenAI's Chat Completions, which most other sellers speak too. */
export const chatCompletions: Format = {
  operation: 'chat',
  readRequest(body, content) {
    const request = fieldsOf(body);
    const input = content ? listOf(request.messages).map((message) => toMessage(message, 'user')) : undefined;
    return { model: nameOf(request.model), settings: request, input };
  },
  readReply,
  readUsage: readOpenAiUsage,
  readStream: (content) => new ChatStream(content),
  eventsWithFacts: /"(usage|error|finish_reason|executed_tools)":\s*["{[]/,
  skimEvent,
};

const PLAIN_TEXT =
  /"choices":\[\{"index":0,"delta":\{"content":"([^"\\]*)"\},(?:"logprobs":null,)?"finish_reason":null\}\]/;

/** Nearly every event is a few letters without escapes. Parsing them is a tenth of what tracing adds to a long stream. */
function skimEvent(json: string): Fields | undefined {
  const content = PLAIN_TEXT.exec(json)?.[1];
  return content === undefined ? undefined : { choices: [{ delta: { content } }] };
}

function readReply(body: unknown, content: boolean): Reply {
  const reply = fieldsOf(body);
  const choices = listOf(reply.choices);
  const billing = readOpenAiUsage(reply.usage);
  // Groq's built-in tools.
  const executed = total(choices, ({ message }) => listOf(fieldsOf(message).executed_tools).length);
  if (executed > 0) withCounts(billing, { otherToolCalls: executed });
  return replyOf(billing, {
    model: nameOf(reply.model),
    id: nameOf(reply.id),
    serviceTier: nameOf(reply.service_tier),
    finishReasons: namesOf(choices.map((choice) => choice.finish_reason)),
    output: content ? choices.map((choice) => messageOf(fieldsOf(choice.message))) : undefined,
    error: errorOf(reply.error),
  });
}

function messageOf({ content, refusal, tool_calls, reasoning_content, reasoning, audio }: Fields): Message {
  const said = content || fieldsOf(audio).transcript;
  const message = toMessage({ role: 'assistant', content: said, refusal, tool_calls }, 'assistant');
  const thought = textOf(reasoning_content ?? reasoning);
  if (thought) message.parts.unshift({ type: 'reasoning', content: thought });
  return message;
}

interface ToolCall {
  id?: unknown;
  function: { name?: unknown; arguments: string };
}

class Choice {
  finishReason: unknown;
  readonly #executed = new Map<unknown, Fields>();
  readonly #calls = new Map<unknown, ToolCall>();
  readonly #texts = { content: '', refusal: '', reasoning: '' };

  add(choice: Fields, content: boolean): void {
    const delta = fieldsOf(choice.delta);
    this.finishReason = choice.finish_reason || this.finishReason;
    for (const { index } of listOf(delta.executed_tools)) this.#executed.set(index, {});
    if (!content) return;
    this.#texts.content += textOf(delta.content ?? fieldsOf(delta.audio).transcript);
    this.#texts.refusal += textOf(delta.refusal);
    this.#texts.reasoning += textOf(delta.reasoning_content ?? delta.reasoning);
    for (const piece of listOf(delta.tool_calls)) {
      const call = entryAt<ToolCall>(this.#calls, piece.index ?? piece.id, () => ({ function: { arguments: '' } }));
      call.id ||= piece.id;
      call.function.name ||= fieldsOf(piece.function).name;
      call.function.arguments += textOf(fieldsOf(piece.function).arguments);
    }
  }

  whole(): Fields {
    const { content, refusal, reasoning } = this.#texts;
    const [tool_calls, executed_tools] = [[...this.#calls.values()], [...this.#executed.values()]];
    return { finish_reason: this.finishReason, message: { content, refusal, reasoning, tool_calls, executed_tools } };
  }
}

class ChatStream implements StreamReader {
  readonly #content: boolean;
  readonly #reply: Record<string, unknown> = {};
  readonly #choices = new Map<unknown, Choice>();
  #usageIsLast = false;

  constructor(content: boolean) {
    this.#content = content;
  }

  add(event: unknown): void {
    const chunk = fieldsOf(event);
    const choices = listOf(chunk.choices);
    const reply = this.#reply;
    reply.id ||= chunk.id;
    reply.model = chunk.model || reply.model;
    reply.service_tier = chunk.service_tier ?? reply.service_tier;
    reply.error ??= chunk.error;
    for (const choice of choices) entryAt(this.#choices, choice.index, () => new Choice()).add(choice, this.#content);

    // Groq and Moonshot have places of their own for it.
    const usage = chunk.usage ?? fieldsOf(chunk.x_groq).usage ?? choices[0]?.usage;
    if (!usage) return;
    reply.usage = usage;
    this.#usageIsLast = choices.length === 0;
  }

  reply(): Reply {
    const choices = [...this.#choices.values()].map((choice) => choice.whole());
    const reply = readReply(Object.assign(this.#reply, { choices }), this.#content);
    // Some servers send a running count with every chunk.
    if (reply.usage && !reply.finishReasons && !this.#usageIsLast) reply.usageGap = 'partial';
    return reply;
  }
}
