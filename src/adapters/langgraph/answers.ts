import type { AIMessage, BaseMessage, ToolMessage } from '@langchain/core/messages';
import { isObject } from '../../core/json/json.js';
import type { NodeRun } from './frame.js';
import { isMessage, jsonForm } from './json-form.js';
import { asMessage, unwrap } from './messages.js';

type ToolCall = NonNullable<AIMessage['tool_calls']>[number];

export interface Answer {
  text: string;
  /** Unless all of these turn out to be handoffs, the node was only continuing a tool loop. */
  calls: ToolCall[];
}

/** What a node said. Undefined if it only ran tools or passed the work on. */
export function answerOf(node: NodeRun, updates: unknown[]): Answer | undefined {
  const added = updates.flatMap((update) => node.added(update));
  const last = lastMessage(added, (message) => message.type !== 'remove');
  // An agent whose tool returns directly ends on that tool's result.
  if (last?.type === 'tool' && node.ranGraph && !node.handedOff) return { text: last.text, calls: [] };
  const said = lastMessage(added, (message) => message.type !== 'tool' && message.type !== 'remove');
  // A node with no model behind it that returns a history, as a handoff tool does, said nothing.
  if (node.ranTool && !node.lastReply && last?.type === 'tool') return undefined;
  if (said) return { text: said.text, calls: node.handedOff ? [] : callsOf(said) };
  const fields = Object.entries(Object.assign({}, ...updates.filter(isObject))).filter(
    ([key, value]) => key !== 'messages' && value !== undefined,
  );
  if (fields.length === 1 && typeof fields[0]?.[1] === 'string') return { text: fields[0][1], calls: [] };
  if (node.lastReply?.text || (node.lastReply && node.handedOff)) return { text: node.lastReply.text, calls: [] };
  return fields.length > 0 ? { text: textOf(Object.fromEntries(fields)), calls: [] } : undefined;
}

/** What set a node to work: the last words of the user or another agent, or else its whole input. */
export function promptOf(history: readonly unknown[], input: unknown, isHandoff: (call: ToolCall) => boolean): string {
  const prompt = lastMessage(
    history,
    (message) =>
      message.type !== 'tool' && message.type !== 'system' && !!message.text && callsOf(message).every(isHandoff),
  );
  return prompt?.text ?? textOf(unwrap(input, 'input'));
}

/** The last message of a finished run, unless that is still the user's. */
export function finalText(messages: readonly unknown[]): string | undefined {
  const last = lastMessage(messages, () => true);
  return last?.type === 'human' ? undefined : last?.text;
}

function lastMessage(items: readonly unknown[], accept: (message: BaseMessage) => boolean): BaseMessage | undefined {
  for (let index = items.length - 1; index >= 0; index--) {
    const message = asMessage(items[index]);
    if (message && !isInvented(message) && accept(message)) return message;
  }
  return undefined;
}

/** A supervisor puts a made-up call and result after each worker's answer. A model's real reply has provider metadata. */
function isInvented(message: BaseMessage): boolean {
  const name = message.type === 'tool' ? (message as ToolMessage).name : callsOf(message)[0]?.name;
  return !!name?.startsWith('transfer_back_to_') && Object.keys(message.response_metadata ?? {}).length === 0;
}

function callsOf(message: BaseMessage): ToolCall[] {
  return (message as AIMessage).tool_calls ?? [];
}

function textOf(value: unknown): string {
  if (isMessage(value)) return value.text;
  return typeof value === 'string' ? value : JSON.stringify(jsonForm(value));
}
