import { GenAi, type Kind } from '../../events/attributes.js';
import type { SpanAttributes } from '../../events/span-record.js';
import { isObject } from '../../json/json.js';
import { type Message, toMessages } from '../messages.js';
import { messageParts, parseArguments } from '../parts.js';
import { takeFlattened } from './flattened.js';
import type { LibrarySpan } from './recognise.js';
import { SPELLINGS } from './table.js';

const MESSAGE_EVENT = /^gen_ai\.(?:(system|user|assistant|tool)\.)?message$/;
const DETAILS_EVENT = 'gen_ai.client.inference.operation.details';

/** Moves what was said, from wherever the library keeps it, to the GenAI keys. The content policy comes after. */
export function gatherContent(span: LibrarySpan, kind: Kind): void {
  const { attributes } = span;
  if (kind === 'tool') {
    const [asked] = takeEvents(span, (name) => name === 'gen_ai.tool.message');
    const [answered] = takeEvents(span, (name) => name === 'gen_ai.choice');
    const input = take(attributes, SPELLINGS.input);
    const output = take(attributes, SPELLINGS.output);
    attributes[GenAi.toolArguments] ??= input ?? asked?.attributes?.content;
    attributes[GenAi.toolResult] ??= output ?? answered?.attributes?.message;
    return;
  }
  for (const event of takeEvents(span, (name) => name === DETAILS_EVENT)) {
    for (const [key, value] of Object.entries(event.attributes ?? {})) attributes[key] ??= value;
  }
  const [input, output] = [inputOf(span), outputOf(span)];
  attributes[GenAi.inputMessages] ??= input?.length ? JSON.stringify(input) : undefined;
  attributes[GenAi.outputMessages] ??= output?.length ? JSON.stringify(output) : undefined;
}

function inputOf(span: LibrarySpan): Message[] | undefined {
  const flattened = takeFlattened(span.attributes, SPELLINGS.flatInput, 'user');
  if (flattened.length > 0) return toMessages(flattened, 'user');
  const prompt = parseArguments(take(span.attributes, SPELLINGS.input));
  if (prompt === undefined) {
    return takeEvents(span, (name) => MESSAGE_EVENT.test(name)).map(({ name, attributes }) =>
      messageOf(
        MESSAGE_EVENT.exec(name)?.[1] ?? String(attributes?.role ?? 'user'),
        parseArguments(attributes?.content),
      ),
    );
  }
  if (!isObject(prompt)) return messagesOf(prompt, 'user');
  const system =
    prompt.system ??
    prompt.instructions ??
    (isObject(prompt.config) && (prompt.config.systemInstruction ?? prompt.config.system_instruction));
  const turns = prompt.messages ?? prompt.prompt ?? prompt.contents ?? prompt;
  return [...(system ? messagesOf(system, 'system') : []), ...messagesOf(turns, 'user')];
}

function outputOf(span: LibrarySpan): Message[] | undefined {
  const { attributes } = span;
  const flattened = takeFlattened(attributes, SPELLINGS.flatOutput, 'assistant');
  if (flattened.length > 0) return toMessages(flattened, 'assistant');
  const said = take(attributes, SPELLINGS.output);
  if (attributes['ai.operationId'] !== undefined) return aiSdkOutput(said, take(attributes, ['ai.response.toolCalls']));
  if (said !== undefined) return replyMessages(said);
  return takeEvents(span, (name) => name === 'gen_ai.choice').flatMap((event) => {
    const message = event.attributes?.message;
    const parsed = parseArguments(message);
    return isObject(parsed) && parsed.role
      ? messagesOf(parsed, 'assistant')
      : messageOf('assistant', Array.isArray(parsed) ? parsed : message);
  });
}

function aiSdkOutput(text: unknown, toolCalls: unknown): Message[] {
  if (text === undefined && toolCalls === undefined) return [];
  const calls = [parseArguments(toolCalls)]
    .flat()
    .map((call) => (isObject(call) ? { ...call, type: 'tool-call' } : call));
  return [messageOf('assistant', [text, ...calls])];
}

/** An answer as text, as a message, or inside a copy of the reply. */
function replyMessages(said: unknown): Message[] {
  const reply = parseArguments(said);
  if (!isObject(reply) || reply.role) return messagesOf(typeof reply === 'object' ? reply : said, 'assistant');
  const chosen = Array.isArray(reply.choices) ? reply.choices.map((choice) => choice?.message) : undefined;
  return messagesOf(chosen ?? reply.message ?? reply.content ?? reply.text ?? reply, 'assistant');
}

function messagesOf(value: unknown, defaultRole: string): Message[] {
  return [value].flat().map((item) => {
    if (!isObject(item) || typeof item.role !== 'string') return messageOf(defaultRole, item);
    const content = item.parts ?? item.content;
    if (!Array.isArray(content)) return toMessages(item, defaultRole)[0] as Message;
    return messageOf(item.role === 'model' ? 'assistant' : item.role, content);
  });
}

function messageOf(role: string, content: unknown): Message {
  return { role, parts: messageParts([content].flat().map(withJavaScriptNames)) };
}

/** ADK in Python spells Gemini's parts in snake case. */
function withJavaScriptNames(part: unknown): unknown {
  if (!isObject(part)) return part;
  if (part.function_call) return { functionCall: part.function_call };
  return part.function_response ? { functionResponse: part.function_response } : part;
}

/** Removes and returns the first of these attributes that is there. */
function take(attributes: SpanAttributes, keys: readonly string[] = []): unknown {
  const key = keys.find((candidate) => attributes[candidate] !== undefined);
  if (key === undefined) return undefined;
  const value = attributes[key];
  attributes[key] = undefined;
  return value;
}

function takeEvents(span: LibrarySpan, wanted: (name: string) => boolean): NonNullable<LibrarySpan['events']> {
  const taken = span.events?.filter(({ name }) => wanted(name)) ?? [];
  if (taken.length > 0) span.events = span.events?.filter(({ name }) => !wanted(name));
  return taken;
}
