import type { Attributes } from '@opentelemetry/api';
import { GenAi, type Kind } from '../../events/attributes.js';
import { isObject } from '../../json/json.js';
import type { SpanEvent } from '../../otlp/span.js';
import type { SpanView } from '../../otlp/span-view.js';
import { type Message, toMessages } from '../messages.js';
import { messageParts, parseArguments } from '../parts.js';
import { ADK } from './recognise.js';

const MESSAGE_EVENT = /^gen_ai\.(?:(system|user|assistant|tool)\.)?message$/;
const DETAILS_EVENT = 'gen_ai.client.inference.operation.details';

/** Moves what was said, from wherever the library keeps it, to the GenAI keys. The content policy comes after. */
export function gatherContent(view: SpanView, kind: Kind): void {
  const { attributes } = view;
  if (kind === 'tool') {
    const [asked] = takeEvents(view, (name) => name === 'gen_ai.tool.message');
    const [answered] = takeEvents(view, (name) => name === 'gen_ai.choice');
    const input = take(attributes, 'ai.toolCall.args', 'ai.toolCall.input', `${ADK}.tool_call_args`);
    const output = take(attributes, 'ai.toolCall.result', 'ai.toolCall.output', `${ADK}.tool_response`);
    attributes[GenAi.toolArguments] ??= input ?? asked?.attributes?.content;
    attributes[GenAi.toolResult] ??= output ?? answered?.attributes?.message;
    return;
  }
  for (const event of takeEvents(view, (name) => name === DETAILS_EVENT)) {
    for (const [key, value] of Object.entries(event.attributes ?? {})) attributes[key] ??= value;
  }
  const [input, output] = [inputOf(view), outputOf(view)];
  attributes[GenAi.inputMessages] ??= input?.length ? JSON.stringify(input) : undefined;
  attributes[GenAi.outputMessages] ??= output?.length ? JSON.stringify(output) : undefined;
}

function inputOf(view: SpanView): Message[] | undefined {
  const keys = ['ai.prompt.messages', 'ai.prompt', `${ADK}.llm_request`, 'gen_ai.prompt', 'gen_ai.agent.input'];
  const prompt = parseArguments(take(view.attributes, ...keys, 'mastra.agent_run.input', 'mastra.workflow_run.input'));
  if (prompt === undefined) {
    return takeEvents(view, (name) => MESSAGE_EVENT.test(name)).map(({ name, attributes }) =>
      messageOf(
        MESSAGE_EVENT.exec(name)?.[1] ?? String(attributes?.role ?? 'user'),
        parseArguments(attributes?.content),
      ),
    );
  }
  if (!isObject(prompt)) return messagesOf(prompt, 'user');
  const system = prompt.system ?? prompt.instructions ?? (isObject(prompt.config) && prompt.config.systemInstruction);
  const turns = prompt.messages ?? prompt.prompt ?? prompt.contents ?? prompt;
  return [...(system ? messagesOf(system, 'system') : []), ...messagesOf(turns, 'user')];
}

function outputOf(view: SpanView): Message[] | undefined {
  const { attributes } = view;
  const text = take(attributes, 'ai.response.text', 'ai.response.object', 'gen_ai.completion');
  const calls = parseArguments(take(attributes, 'ai.response.toolCalls'));
  if (text !== undefined || calls !== undefined) {
    const parts = [text, ...[calls].flat().map((call) => (isObject(call) ? { ...call, type: 'tool-call' } : call))];
    return [messageOf('assistant', parts)];
  }
  const reply = parseArguments(
    take(attributes, `${ADK}.llm_response`, 'mastra.agent_run.output', 'mastra.workflow_run.output'),
  );
  if (reply !== undefined)
    return messagesOf(isObject(reply) ? (reply.content ?? reply.text ?? reply) : reply, 'assistant');
  return takeEvents(view, (name) => name === 'gen_ai.choice').flatMap((event) => {
    const said = event.attributes?.message;
    const parsed = parseArguments(said);
    return isObject(parsed) && parsed.role
      ? messagesOf(parsed, 'assistant')
      : messageOf('assistant', Array.isArray(parsed) ? parsed : said);
  });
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
  return { role, parts: messageParts(content) };
}

/** Removes and returns the first of these attributes that is there. */
function take(attributes: Attributes, ...keys: string[]): Attributes[string] {
  const key = keys.find((candidate) => attributes[candidate] !== undefined);
  if (key === undefined) return undefined;
  const value = attributes[key];
  attributes[key] = undefined;
  return value;
}

function takeEvents(view: SpanView, wanted: (name: string) => boolean): SpanEvent[] {
  const taken = view.events.filter(({ name }) => wanted(name));
  if (taken.length > 0) view.events = view.events.filter(({ name }) => !wanted(name));
  return taken;
}
