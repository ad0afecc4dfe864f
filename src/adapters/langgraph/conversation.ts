import type { BaseMessage } from '@langchain/core/messages';
import { Spanledger } from '../../core/events/attributes.js';
import { isObject } from '../../core/json/json.js';
import type { AgentSpan } from '../../tracer/recorder/agent-span.js';
import { isMessage, standIn } from './json-form.js';
import { asMessage, messageLikesOf, toGenAiMessage } from './messages.js';

interface Conversation {
  messages: BaseMessage[];
  /** Whatever else the value holds. */
  rest: unknown;
}

export function recordInput(agent: AgentSpan, input: unknown): void {
  if (!agent.content) return;
  const { messages, rest } = split(input);
  if (messages.length > 0) agent.setInputMessages(messages.map(toGenAiMessage));
  agent.setContent(Spanledger.input, rest, standIn);
}

/** Of the messages only the last is kept: the others are on the spans that made them. */
export function recordOutput(agent: AgentSpan, output: unknown): void {
  if (!agent.content) return;
  const { messages, rest } = split(output, -1);
  if (messages[0] && messages[0].type !== 'human') agent.setOutputMessages(messages.map(toGenAiMessage));
  agent.setContent(Spanledger.output, rest, standIn);
}

function split(value: unknown, from = 0): Conversation {
  if (isMessage(value)) return { messages: [value], rest: undefined };
  if (Array.isArray(value) && value.length > 0 && value.every(isMessage)) {
    return { messages: value.slice(from), rest: undefined };
  }
  const messages = messageLikesOf(value).slice(from).map(asMessage);
  if (!isObject(value) || messages.length === 0 || !messages.every(isMessage)) return { messages: [], rest: value };
  const others = Object.entries(value).filter(([key, field]) => key !== 'messages' && field !== undefined);
  return { messages, rest: others.length > 0 ? Object.fromEntries(others) : undefined };
}
