import { createHash, type Hash } from 'node:crypto';
import { canonicalJson } from '../../events/hash.js';
import { type Json, type JsonObject, sameJson } from '../../events/json.js';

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

/** The hash of the first `length` texts. */
interface Checkpoint {
  length: number;
  hash: Hash;
}

/**
 * Gives `hashJson` of each version of a graph's state. Versions share no objects, so they are compared by value, and
 * hashing resumes at the end of the last list that merely grew. A state must not be edited once it has been given.
 */
export class ChannelHasher {
  readonly #fields = new Map<string, Field>();
  #texts: string[] = [];
  #checkpoints: Checkpoint[] = [];

  hash(state: JsonObject): string {
    const texts: string[] = [];
    const listEnds: number[] = [];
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
      if (isList) listEnds.push(texts.push(']') - 1);
    }
    texts.push(texts.length > 0 ? '}' : '{}');
    return this.#digest(texts, listEnds);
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

  #digest(texts: string[], listEnds: number[]): string {
    const checkpoints = this.#validCheckpoints(texts);
    const resumed = checkpoints.at(-1);
    const hash = resumed?.hash.copy() ?? createHash('sha256');
    let unhashed = '';
    let nextEnd = 0;
    for (let length = resumed?.length ?? 0; length < texts.length; length++) {
      while ((listEnds[nextEnd] ?? length) < length) nextEnd++;
      if (unhashed.length >= CHECKPOINT_LENGTH && listEnds[nextEnd] === length) {
        checkpoints.push({ length, hash: hash.update(unhashed).copy() });
        unhashed = '';
      }
      unhashed += texts[length];
    }
    this.#texts = texts;
    this.#checkpoints = checkpoints;
    return `sha256:${hash.update(unhashed).digest('hex')}`;
  }

  #validCheckpoints(texts: string[]): Checkpoint[] {
    const furthest = this.#checkpoints.at(-1)?.length ?? 0;
    let unchanged = 0;
    while (unchanged < furthest && texts[unchanged] === this.#texts[unchanged]) unchanged++;
    return this.#checkpoints.filter(({ length }) => length <= unchanged);
  }
}
