import { createHash, type Hash } from 'node:crypto';
import { canonicalJson } from '../../events/hash.js';
import { type Json, type JsonObject, sameJson } from '../../events/json.js';

/** One field's canonical text, in pieces: a list has one for each item. */
interface Field {
  items: Json[];
  texts: string[];
}

/** The hash of the first `length` pieces. */
interface Checkpoint {
  length: number;
  hash: Hash;
}

/**
 * Gives `hashJson` of each version of a graph's state. Versions share no objects, so they are compared by value, and
 * hashing resumes at the end of the last list that merely grew. A state must not be edited once it has been given.
 */
export class ChannelHasher {
  #fields = new Map<string, Field>();
  #pieces: string[] = [];
  #checkpoints: Checkpoint[] = [];

  hash(state: JsonObject): string {
    const fields = new Map<string, Field>();
    const pieces = ['{'];
    const listEnds: number[] = [];
    for (const key of Object.keys(state).sort()) {
      const value = state[key] as Json;
      const isList = Array.isArray(value);
      const field = encode(isList ? value : [value], this.#fields.get(key));
      pieces.push(`${fields.size > 0 ? ',' : ''}${JSON.stringify(key)}:${isList ? '[' : ''}`);
      field.texts.forEach((text, index) => void (index > 0 ? pieces.push(',', text) : pieces.push(text)));
      if (isList) listEnds.push(pieces.push(']') - 1);
      fields.set(key, field);
    }
    pieces.push('}');

    let unchanged = 0;
    while (unchanged < pieces.length && pieces[unchanged] === this.#pieces[unchanged]) unchanged++;
    const checkpoints = this.#checkpoints.filter(({ length }) => length <= unchanged);
    const resumed = checkpoints.at(-1);
    const hash = resumed?.hash.copy() ?? createHash('sha256');
    let hashed = resumed?.length ?? 0;
    for (const length of listEnds) {
      if (length <= hashed) continue;
      hash.update(pieces.slice(hashed, length).join(''));
      checkpoints.push({ length, hash: hash.copy() });
      hashed = length;
    }
    this.#fields = fields;
    this.#pieces = pieces;
    this.#checkpoints = checkpoints.filter(({ length }) => listEnds.includes(length));
    return `sha256:${hash.update(pieces.slice(hashed).join('')).digest('hex')}`;
  }
}

function encode(items: Json[], known: Field | undefined): Field {
  const texts = items.map((item, index) =>
    known && sameJson(item, known.items[index]) ? (known.texts[index] as string) : canonicalJson(item),
  );
  return { items, texts };
}
