import { type Message, toMessage } from '../messages.js';
import { contentParts, type Part } from '../parts.js';

/** An item of the Responses API or of the OpenAI Agents SDK's history, or a Chat Completions message. */
export interface Item {
  type?: string;
  role?: string;
  id?: string;
  callId?: string;
  call_id?: string;
  name?: string;
  arguments?: string;
  content?: unknown;
  [field: string]: unknown;
}

const IMAGE_TOOL = 'image_generation_call';

export function inputItems(input: string | object[]): Item[] {
  return typeof input === 'string' ? [{ role: 'user', content: input }] : (input as Item[]);
}

export function itemMessages(items: readonly Item[]): Message[] {
  const messages: Message[] = [];
  for (const item of items) {
    const message = itemMessage(item);
    const previous = messages.at(-1);
    // One reply is several items.
    if (previous?.role === 'assistant' && message.role === 'assistant') previous.parts.push(...message.parts);
    else messages.push(message);
  }
  return messages;
}

function itemMessage(item: Item): Message {
  const { role } = item;
  const type = String(item.type ?? 'message');
  if (role !== undefined) {
    if (!Array.isArray(item.content)) return toMessage(item, role);
    const { tool_calls, tool_call_id } = item;
    return toMessage({ role, content: item.content.map(withoutProviderData), tool_calls, tool_call_id }, role);
  }
  const id = item.callId ?? item.call_id ?? item.id;
  if (type.endsWith('_result') || type.endsWith('_output')) {
    const { output } = item as { output?: Item };
    const response = output?.type === 'text' ? output.text : output;
    return { role: 'tool', parts: [{ type: 'tool_call_response', id, response }] };
  }
  if (type === 'reasoning') {
    const thoughts = [item.summary, item.content, item.rawContent].flatMap(contentParts) as { content?: unknown }[];
    return { role: 'assistant', parts: thoughts.map(({ content }) => ({ type: 'reasoning', content })) };
  }
  if (!type.endsWith('_call')) return { role: 'assistant', parts: [{ type }] };
  const parts: Part[] = [{ type: 'tool_call', id, name: toolNameOf(item), arguments: toolInputOf(item) }];
  const response = toolOutputOf(item);
  if (response !== undefined) parts.push({ type: 'tool_call_response', id, response });
  return { role: 'assistant', parts };
}

/** Also turns bare base64 into a data URI, which the content policy knows to replace. */
function withoutProviderData(part: Item): unknown {
  if (typeof part?.refusal === 'string') return part.refusal;
  if (typeof part?.audio === 'string') return { type: 'audio', data: part.audio, format: part.format ?? 'pcm' };
  return part?.providerData && part.text === undefined ? { ...part, providerData: undefined } : part;
}

export function toolNameOf({ name, type }: Item): string {
  return name ?? String(type ?? '').replace(/_call$/, '');
}

export function toolInputOf(item: Item): unknown {
  return (
    item.arguments ?? item.action ?? item.queries ?? item.code ?? item.operation ?? item.revised_prompt ?? undefined
  );
}

export function toolOutputOf(item: Item): unknown {
  const output = item.output ?? item.results ?? item.outputs ?? item.result ?? undefined;
  const isImage = typeof output === 'string' && (item.type === IMAGE_TOOL || item.name === IMAGE_TOOL);
  return isImage ? `data:image/${item.output_format ?? 'png'};base64,${output}` : output;
}
