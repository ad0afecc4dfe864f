import type { SpanAttributes } from '../../events/span-record.js';
import { parseOrKeep } from '../../json/json.js';

type Tree = { [name: string]: unknown };

/** Removes messages that are spread over numbered keys, and returns them in the Chat Completions shape. */
export function takeFlattened(attributes: SpanAttributes, prefixes: readonly string[] = [], role = 'user'): object[] {
  const root: Tree = Object.create(null);
  for (const key in attributes) {
    const prefix = prefixes.find((start) => key.startsWith(start) && /\d/.test(key.charAt(start.length)));
    if (prefix === undefined || attributes[key] === undefined) continue;
    put(root, key.slice(prefix.length).split('.', 10), attributes[key]);
    attributes[key] = undefined;
  }
  return itemsOf(root, 'message').map((message) => messageOf({ role, ...message }));
}

function put(tree: Tree, [name = '', ...rest]: string[], value: unknown): void {
  if (rest.length === 0) tree[name] = value;
  else {
    if (!isTree(tree[name])) tree[name] = Object.create(null);
    put(tree[name] as Tree, rest, value);
  }
}

function isTree(value: unknown): value is Tree {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === null;
}

/** In the order of their numbers. OpenInference wraps each in one more name, and OpenLLMetry does not. */
function itemsOf(list: unknown, wrapper: string): Tree[] {
  const items = isTree(list) ? Object.values(list).filter(isTree) : [];
  return items.map((item) => (isTree(item[wrapper]) ? item[wrapper] : item));
}

function messageOf({ role, content, contents, tool_calls, tool_call_id }: Tree): object {
  const blocks = itemsOf(contents, 'message_content').map(({ image, ...block }) =>
    isTree(image) ? { type: 'image_url', image_url: { ...(image.image as Tree) } } : block,
  );
  // OpenLLMetry writes a list of blocks as JSON text.
  const said = typeof content === 'string' && /^\[\{\s*"type"/.test(content) ? parseOrKeep(content) : content;
  const calls = itemsOf(tool_calls, 'tool_call').map((call) => ({ id: call.id, function: call.function ?? call }));
  return { role, content: said ?? (blocks.length > 0 ? blocks : undefined), tool_calls: calls, tool_call_id };
}
