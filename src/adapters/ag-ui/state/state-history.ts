import { CONTENT_FIELDS, Spanledger } from '../../../core/events/attributes.js';
import { diff } from '../../../core/json/diff.js';
import { hashJson } from '../../../core/json/hash.js';
import { type Json, sameJson } from '../../../core/json/json.js';
import type { Captured, ContentCapture } from '../../../core/privacy/content.js';
import type { StateChange } from '../../../tracer/recorder/state-change.js';
import { StateHasher } from './state-hasher.js';

const FIELD = CONTENT_FIELDS.get(Spanledger.statePatch) as string;
const EMPTY_HASH = hashJson({});

/** Turns a bus's snapshots, starting from `{}`, into changes whose hashes chain and whose patches replay. */
export class StateHistory {
  readonly #hasher = new StateHasher();
  #state: Json | undefined;
  #hash = EMPTY_HASH;
  /** What the patches recorded so far build. The patch after a withheld one makes up for it. */
  #patched: Json = {};

  /** Undefined if the state is as it was. */
  advance(state: Json): StateChange | undefined {
    if (state === this.#state) return undefined;
    const beforeHash = this.#hash;
    this.#state = state;
    this.#hash = this.#hasher.hash(state);
    if (this.#hash === beforeHash) return undefined;
    return { beforeHash, afterHash: this.#hash, capturePatch: (content) => this.#patchTo(state, content) };
  }

  #patchTo(state: Json, content: ContentCapture): Captured | undefined {
    // An operation hides a field's name in its path, so a redactor is shown the state and its answers are compared.
    const allowed = content.redacts ? content.allow(FIELD, state) : state;
    if (allowed === undefined) return undefined;
    const patch = diff(this.#patched, allowed);
    this.#patched = allowed;
    if (!content.redacts) return content.capture(FIELD, { json: patch, whole: true });
    const { text, verbatim } = content.fit(FIELD, patch);
    return { text, verbatim: verbatim && sameJson(allowed, state) };
  }
}
