import { textMessage } from '../messages.js';
import type { Count, Usage } from '../usage.js';
import { errorOf, type Fields, fieldsOf, listOf, nameOf, namesOf, textOf, withCounts } from './fields.js';
import { type Asked, type Format, type Reply, replyOf, type StreamReader } from './format.js';
import { readOpenAiUsage } from './openai-usage.js';
import { inputItems, itemMessages } from './responses-items.js';

/** OpenAI's Responses API. `readReply` also reads the `response` of a realtime session's `response.done`. */
export const responses: Format = {
  operation: 'chat',
  readRequest,
  readReply,
  readUsage: readOpenAiUsage,
  readStream: (content) => new ResponsesStream(content),
  eventsWithFacts: /"(response\.(created|completed|done|incomplete|failed|output_item\.done)|error)"/,
};

function readRequest(body: unknown, content: boolean): Asked {
  const request = fieldsOf(body);
  const asked = { model: nameOf(request.model), settings: request };
  if (!content) return asked;
  const input = itemMessages(inputItems(textOf(request.input) || listOf(request.input)));
  const instructions = textOf(request.instructions);
  return { ...asked, input: instructions ? [textMessage('system', instructions), ...input] : input };
}

function readReply(body: unknown, content: boolean): Reply {
  const reply = fieldsOf(body);
  const items = listOf(reply.output);
  const reason = fieldsOf(reply.incomplete_details ?? reply.status_details).reason;
  const isOpen = reply.status === 'in_progress' || reply.status === 'queued';
  return replyOf(withCounts(readOpenAiUsage(reply.usage), hostedToolCalls(reply)), {
    model: nameOf(reply.model),
    id: nameOf(reply.id),
    serviceTier: nameOf(reply.service_tier),
    finishReasons: isOpen ? undefined : namesOf([reason ?? reply.status]),
    output: content ? itemMessages(items) : undefined,
    error: errorOf(reply.error),
  });
}

/** Counts the calls with a fee among a reply's `output`. */
export function hostedToolCalls({ output, tools, model }: Fields): Usage {
  const counts: Usage = {};
  for (const item of listOf(output)) {
    let count = item.status === 'failed' ? undefined : feeOf(item);
    // The preview tool has a higher fee on models that do not reason, and the price table has only the usual one.
    if (count === 'webSearches' && /^gpt-4/.test(textOf(model)) && listOf(tools).some(isPreviewSearch)) {
      count = 'otherToolCalls';
    }
    if (count) counts[count] = (counts[count] ?? 0) + 1;
  }
  return counts;
}

const isPreviewSearch = (tool: Fields): boolean => textOf(tool.type).startsWith('web_search_preview');

function feeOf({ type, action, environment }: Fields): Count | undefined {
  switch (type) {
    case 'web_search_call':
      // Only the `search` action has a fee: https://developers.openai.com/api/docs/guides/tools-web-search
      return (fieldsOf(action).type ?? 'search') === 'search' ? 'webSearches' : undefined;
    case 'file_search_call':
      return 'fileSearches';
    case 'code_interpreter_call':
      return 'codeExecutions';
    case 'shell_call':
      return textOf(fieldsOf(environment).type).startsWith('container') ? 'codeExecutions' : undefined;
    case 'image_generation_call':
      return 'imageGenerations';
    default:
      return undefined;
  }
}

class ResponsesStream implements StreamReader {
  readonly #content: boolean;
  #response: Fields = {};
  #error: unknown;
  /** For a stream that is cut off, or whose last event does not repeat the output. */
  readonly #items: Fields[] = [];
  #openText = '';

  constructor(content: boolean) {
    this.#content = content;
  }

  add(value: unknown): void {
    const event = fieldsOf(value);
    if (event.response) this.#response = fieldsOf(event.response);
    else if (event.type === 'error') this.#error = event.error ?? { code: event.code, message: event.message };
    else if (event.type === 'response.output_text.delta' && this.#content) this.#openText += textOf(event.delta);
    else if (event.type === 'response.output_item.done') {
      const item = fieldsOf(event.item);
      if (this.#content || feeOf(item)) this.#items.push(item);
      this.#openText = '';
    }
  }

  reply(): Reply {
    const { output, error } = this.#response;
    const open = this.#openText ? [{ role: 'assistant', content: this.#openText }] : [];
    const items = listOf(output).length > 0 ? output : [...this.#items, ...open];
    return readReply({ ...this.#response, output: items, error: error ?? this.#error }, this.#content);
  }
}
