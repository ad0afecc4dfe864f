import { isObject } from '../json/json.js';
import { parseExactly } from '../json/json-text.js';
import { toJson } from '../json/snapshot.js';
import { inlineDataOf } from '../privacy/binary.js';

/** A part of a message in the GenAI conventions' shape. */
export type Part =
  | { type: 'text' | 'reasoning'; content: string }
  | { type: 'tool_call'; id?: string; name: string; arguments?: unknown }
  | { type: 'tool_call_response'; id?: string; response: unknown }
  | { type: string; [field: string]: unknown };

type Block = Record<string, unknown>;

/** Parses a tool call's arguments. Text with a number that parsing would round stays text. */
export function parseArguments(value: unknown): unknown {
  return typeof value === 'string' ? parseExactly(value) : value;
}

/** The parts of a message's content, as any provider or framework spells them. */
export function contentParts(content: unknown): Part[] {
  if (content === undefined || content === null || content === '') return [];
  return Array.isArray(content) ? content.map(contentPart) : [contentPart(content)];
}

/** The same for a message's own blocks, among which tool calls and their results may stand. */
export function messageParts(content: unknown): Part[] {
  return [content].flat().flatMap((block) => (isObject(block) && toolPart(block)) || contentParts(block));
}

function contentPart(block: unknown): Part {
  if (typeof block === 'string') return { type: 'text', content: block };
  if (!isObject(block)) return { type: 'data', content: block };
  if (typeof block.text === 'string') {
    return { type: block.type === 'reasoning' || block.thought ? 'reasoning' : 'text', content: block.text };
  }
  const thought = thoughtOf(block);
  if (typeof thought === 'string') return { type: 'reasoning', content: thought };
  if (typeof block.type !== 'string') return { type: 'data', content: block };
  const inline = inlineDataOf(block);
  return inline ? { type: 'blob', content: inline } : (toJson(block) as Part);
}

/** Anthropic's and Bedrock Converse's reasoning blocks. */
function thoughtOf(block: Block): unknown {
  if (block.type === 'thinking') return block.thinking;
  const { reasoningText } = isObject(block.reasoningContent) ? block.reasoningContent : block;
  return isObject(reasoningText) ? reasoningText.text : reasoningText;
}

function toolPart(block: Block): Part | undefined {
  const call = /^(server_|mcp_)?tool(-call|Use|_use)/.test(String(block.type))
    ? block
    : (block.functionCall ?? block.toolUse);
  if (isObject(call)) {
    const input = parseArguments(call.input ?? call.args);
    return { type: 'tool_call', id: idOf(call), name: call.toolName ?? call.name, arguments: input };
  }
  const result = /^tool(-result|Result)|tool_result$/.test(String(block.type))
    ? block
    : (block.functionResponse ?? block.toolResult);
  if (!isObject(result)) return undefined;
  const response = result.output ?? result.result ?? result.response ?? result.content;
  return { type: 'tool_call_response', id: idOf(result), response };
}

function idOf(block: Block): unknown {
  return block.toolCallId ?? block.toolUseId ?? block.tool_use_id ?? block.id;
}
