import { canonicalJson } from '../../core/json/hash.js';
import { type Json, type JsonObject, sameJson } from '../../core/json/json.js';
import { ResumableHash } from '../../core/json/resumable-hash.js';

// Text shorter than this is quicker to hash again than a hash is to copy.
const CHECKPOINT_LENGTH = 8192;

/** A field's value, or one item of it if it is a list, with its canonical text. */
interface Piece {
  json: Json;
  text: string;
}

interface Field {
  label: string;
  pieces: Piece[];
}

/**
 * Gives `hashJson` of each version of a graph's state. Versions share no objects, so they are compared by value, and
 * only what differs is encoded again. A state must not be edited once it has been given.
 * Hashing each version whole adds a third to our CPU on large runs.
 */
export class ChannelHasher {
  readonly #fields = new Map<string, Field>();
  readonly #hash = new ResumableHash(CHECKPOINT_LENGTH);

  hash(state: JsonObject): string {
    const texts: string[] = [];
    for (const key of Object.keys(state).sort()) {
      const value = state[key] as Json;
      const isList = Array.isArray(value);
      const { label, pieces } = this.#encode(key, isList ? value : [value]);
      texts.push(texts.length > 0 ? ',' : '{', label);
      if (isList) texts.push('[');
      for (const piece of pieces) {
        if (piece !== pieces[0]) texts.push(',');
        texts.push(piece.text);
      }
      if (isList) texts.push(']');
    }
    texts.push(texts.length > 0 ? '}' : '{}');
    return this.#hash.digest(texts);
  }

  #encode(key: string, items: Json[]): Field {
    let field = this.#fields.get(key);
    if (!field) {
      field = { label: `${JSON.stringify(key)}:`, pieces: [] };
      this.#fields.set(key, field);
    }
    const { pieces } = field;
    if (pieces.length > items.length) pieces.length = items.length;
    for (let index = 0; index < items.length; index++) {
      const json = items[index] as Json;
      if (index === pieces.length || !sameJson(json, pieces[index]?.json))
        pieces[index] = { json, text: canonicalJson(json) };
    }
    return field;
  }
}
