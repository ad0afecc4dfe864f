import { hashJson } from '../../../core/json/hash.js';
import type { Json, JsonObject } from '../../../core/json/json.js';
import { type Piece, ResumableHash } from '../../../core/json/resumable-hash.js';
import { CONTAINER_SIZE, MAX_SIZE, VALUE_SIZE } from '../../../core/json/size.js';

// Text this long is kept as bytes. Shorter buffers would each pin a slab of Node's pool.
const BLOCK_LENGTH = 4096;
// A subtree shorter than this is quicker to encode again than to keep track of.
const TRACKED_LENGTH = 256;
const CHECKPOINT_LENGTH = 16_384;

/** The canonical text of a container's children, from the end of the block before up to `end`. */
interface Block {
  end: number;
  pieces: Piece[];
}

interface Layout {
  /** In the object's own order, to notice that sorting can be skipped. Both are undefined for an array. */
  ownKeys: string[] | undefined;
  keys: string[] | undefined;
  /** An array's items, in a copy that is quicker to read than the frozen one. */
  values: Json[] | undefined;
  children: Encoded[];
  blocks: Block[];
}

interface Encoded {
  value: Json;
  text: string | Piece[];
  layout: Layout | undefined;
  /** As `MAX_SIZE` counts it. */
  size: number;
}

/** The size of what has been passed so far, whether it was encoded or reused. */
interface Tally {
  size: number;
}

/** Gives `hashContext`'s result for a series of frozen states, encoding only what differs from the one before. */
export class StateHasher {
  #last: Encoded | undefined;
  readonly #hash = new ResumableHash(CHECKPOINT_LENGTH);

  /** Undefined for a state that is too large or deep to hash whole. */
  hash(state: Json): string | undefined {
    if (typeof state === 'string') return state.length <= MAX_SIZE ? hashJson(state) : undefined;
    try {
      this.#last = encode(state, this.#last, { size: 0 });
    } catch (error) {
      if (error instanceof RangeError) return undefined;
      throw error;
    }
    const { text } = this.#last;
    return this.#hash.digest(typeof text === 'string' ? [text] : text);
  }
}

function count(tally: Tally, size: number): void {
  tally.size += size;
  if (tally.size > MAX_SIZE) throw new RangeError('The state is too large');
}

function encode(value: Json, previous: Encoded | undefined, tally: Tally): Encoded {
  if (previous?.value === value) {
    count(tally, previous.size);
    return previous;
  }
  if (typeof value !== 'object' || value === null) {
    const size = VALUE_SIZE + (typeof value === 'string' ? value.length : 0);
    count(tally, size);
    const text = JSON.stringify(value);
    return { value, text: text.length < BLOCK_LENGTH ? text : [Buffer.from(text)], layout: undefined, size };
  }
  const isArray = Array.isArray(value);
  const old = Array.isArray(previous?.value) === isArray ? previous?.layout : undefined;
  const sizeBefore = tally.size;
  const layout = isArray ? layOutItems(value, old, tally) : layOutFields(value, old, tally);
  count(tally, VALUE_SIZE + CONTAINER_SIZE);
  const size = tally.size - sizeBefore;
  fillBlocks(layout, old);
  const open = isArray ? '[' : '{';
  const close = isArray ? ']' : '}';
  const pieces: Piece[] = [open];
  for (const block of layout.blocks) for (const piece of block.pieces) pieces.push(piece);
  const inner = pieces[1] ?? '';
  if (pieces.length <= 2 && typeof inner === 'string') {
    return { value, text: open + inner + close, layout: inner.length < TRACKED_LENGTH ? undefined : layout, size };
  }
  pieces.push(close);
  return { value, text: pieces, layout, size };
}

function layOutItems(items: Json[], old: Layout | undefined, tally: Tally): Layout {
  const children = old?.children.slice(0, items.length) ?? [];
  const values = [...items];
  const oldValues = old?.values ?? [];
  for (let index = 0; index < values.length; index++) {
    if (values[index] !== oldValues[index]) children[index] = encode(values[index] as Json, children[index], tally);
    else tally.size += (children[index] as Encoded).size;
  }
  return { ownKeys: undefined, keys: undefined, values, children, blocks: [] };
}

function layOutFields(fields: JsonObject, old: Layout | undefined, tally: Tally): Layout {
  const ownKeys = Object.keys(fields);
  const oldKeys = old?.keys ?? [];
  const sameKeys = oldKeys.length === ownKeys.length && ownKeys.every((key, index) => key === old?.ownKeys?.[index]);
  const keys = sameKeys ? oldKeys : ownKeys.toSorted();
  let at = 0;
  const children = keys.map((key) => {
    while (at < oldKeys.length && oldKeys[at] !== key && (oldKeys[at] as string) < key) at++;
    tally.size += key.length;
    return encode(fields[key] as Json, oldKeys[at] === key ? old?.children[at++] : undefined, tally);
  });
  return { ownKeys, keys, values: undefined, children, blocks: [] };
}

/** Keeps the old blocks' bounds, so that one changed child costs one block. */
function fillBlocks(layout: Layout, old: Layout | undefined): void {
  const { keys, children } = layout;
  const { keys: oldKeys, children: oldChildren = [], blocks: oldBlocks = [] } = old ?? {};
  const sameKeys = keys === oldKeys;
  let start = 0;
  for (const block of oldBlocks) {
    const { end } = block;
    // The last block takes in what was appended, or a growing list would get a block for each item.
    if (end > children.length || (end === oldChildren.length && end < children.length)) break;
    let at = start;
    while (at < end && children[at] === oldChildren[at] && (sameKeys || keys?.[at] === oldKeys?.[at])) at++;
    if (at === end) layout.blocks.push(block);
    else writeBlocks(layout, start, end);
    start = end;
  }
  writeBlocks(layout, start, children.length);
}

function writeBlocks({ keys, children, blocks }: Layout, start: number, end: number): void {
  let text = '';
  for (let index = start; index < end; index++) {
    const child = (children[index] as Encoded).text;
    if (index > 0) text += ',';
    if (keys) text += `${JSON.stringify(keys[index])}:`;
    if (typeof child === 'string') {
      text += child;
      if (text.length < BLOCK_LENGTH && index < end - 1) continue;
    }
    const head = text.length < BLOCK_LENGTH ? text : Buffer.from(text);
    blocks.push({ end: index + 1, pieces: typeof child === 'string' ? [head] : [head, ...child] });
    text = '';
  }
}
