import { type AIMessage, BaseMessage, type ChatMessage, type ToolMessage } from '@langchain/core/messages';
import { isCommand } from '@langchain/langgraph';
import { isObject, type Json } from '../../core/json/json.js';
import { snapshot } from '../../core/json/snapshot.js';
import { isSend } from './compat.js';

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

/** What the JSON form has in place of one of LangChain's objects. */
export function standIn(instance: object): object | undefined {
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

export function messageForm(message: BaseMessage): MessageForm {
  const { type, content, name } = message;
  const { tool_calls: calls, tool_call_id: callId } = message as Partial<
    Pick<AIMessage, 'tool_calls'> & Pick<ToolMessage, 'tool_call_id'>
  >;
  // In canonical order, and without empty fields, the form is hashed as it stands.
  const form: Partial<MessageForm> = { content: Array.isArray(content) ? contentForm(content) : content };
  if (type === 'remove') form.id = message.id;
  if (name !== undefined && name !== null) form.name = name;
  form.role = type === 'generic' ? (message as ChatMessage).role : (ROLES[type] ?? type);
  if (callId !== undefined) form.tool_call_id = callId;
  if (calls?.length) form.tool_calls = calls.map(({ args, id, name }) => ({ args, id, name }));
  return form as MessageForm;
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
