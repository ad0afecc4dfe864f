import { type AIMessage, BaseMessage, type ChatMessage, type ToolMessage } from '@langchain/core/messages';
import { isCommand, type Send } from '@langchain/langgraph';
import { isObject, type Json } from '../../events/json.js';
import { snapshot } from '../../events/snapshot.js';

/** What a message says, without the ids and provider metadata that differ between two runs of one conversation. */
interface MessageForm {
  role: string;
  content: unknown;
  name?: string;
  tool_calls?: { id?: string; name: string; args: unknown }[];
  tool_call_id?: string;
  /** Only on a `RemoveMessage`. */
  id?: string;
}

const ROLES: Record<string, string> = { human: 'user', ai: 'assistant' };
// Some providers repeat their tool calls in the content.
const CALL_BLOCKS = new Set<unknown>(['tool_use', 'tool_call', 'tool_call_chunk', 'input_json_delta']);

/** The JSON form that docs/langgraph.md defines. Stored hashes depend on it. */
export function jsonForm(value: unknown): Json {
  return snapshot(value, standIn).json;
}

function standIn(instance: object): object | undefined {
  if (isMessage(instance)) return messageForm(instance);
  if (isCommand(instance)) {
    const { update, resume, goto } = instance;
    return { update, resume, goto: Array.isArray(goto) && goto.length === 0 ? undefined : goto };
  }
  return isSend(instance) ? { node: instance.node, args: instance.args } : undefined;
}

export function isMessage(value: unknown): value is BaseMessage {
  return BaseMessage.isInstance(value);
}

export function isSend(value: unknown): value is Send {
  return isObject(value) && value.lg_name === 'Send';
}

export function messageForm(message: BaseMessage): MessageForm {
  const { type, content } = message;
  const calls = (message as AIMessage).tool_calls;
  return {
    role: type === 'generic' ? (message as ChatMessage).role : (ROLES[type] ?? type),
    content: Array.isArray(content) ? contentForm(content) : content,
    name: message.name ?? undefined,
    tool_calls: calls?.length ? calls.map(({ id, name, args }) => ({ id, name, args })) : undefined,
    tool_call_id: (message as ToolMessage).tool_call_id,
    id: type === 'remove' ? message.id : undefined,
  };
}

/** A reply comes as a string when it is asked for whole, and as numbered blocks when it is streamed. */
function contentForm(content: unknown[]): unknown {
  const blocks = content.filter((block) => !isObject(block) || !CALL_BLOCKS.has(block.type));
  if (blocks.every(isTextBlock)) return blocks.map((block) => block.text).join('');
  return blocks.map((block) => (isObject(block) ? { ...block, index: undefined } : block));
}

function isTextBlock(block: unknown): block is { text: string } {
  return isObject(block) && block.type === 'text' && typeof block.text === 'string';
}
