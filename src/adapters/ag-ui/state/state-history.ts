import { diff } from '../../../core/json/diff.js';
import { hashJson } from '../../../core/json/hash.js';
import { type Json, sameJson } from '../../../core/json/json.js';
import { EMPTY_STATE_HASH } from '../../../core/json/patch.js';
import { MAX_SIZE } from '../../../core/json/size.js';
import { snapshot } from '../../../core/json/snapshot.js';
import type { ContentCapture } from '../../../core/privacy/content.js';
import {
  STATE_FIELD,
  type StateChange,
  type StateHash,
  type StateStep,
} from '../../../tracer/recorder/state-change.js';
import { StateHasher } from './state-hasher.js';

/** A state, or as much of it as a hash may cover. */
interface Version extends StateHash {
  json: Json;
}

/** Turns a bus's snapshots, starting from `{}`, into changes whose hashes chain and whose patches replay. */
export class StateHistory {
  readonly #hasher = new StateHasher();
  #state: Json | undefined;
  #hash = EMPTY_STATE_HASH;
  #recorded: StateHash = { hash: EMPTY_STATE_HASH };
  /** What the patches recorded so far build. The patch after a withheld one makes up for it. */
  #patched: Json = {};

  /** Undefined if the state is as it was. */
  advance(state: Json): StateChange['describe'] | undefined {
    if (state === this.#state) return undefined;
    this.#state = state;
    const version = this.#versionOf(state);
    // A partial hash may have missed the change.
    if (version.hash === this.#hash && !version.partial) return undefined;
    this.#hash = version.hash;
    return (content) => this.#stepTo(version, content);
  }

  #versionOf(state: Json): Version {
    const hash = this.#hasher.hash(state);
    if (hash) return { json: state, hash };
    const { json, cut } = snapshot(state);
    return { json, hash: hashJson(json), partial: cut };
  }

  #stepTo(version: Version, content: ContentCapture | undefined): StateStep {
    const before = this.#recorded;
    // An operation hides a field's name in its path, so a redactor is shown the state and its answers are compared.
    const after = content?.redacts ? redacted(version, content) : version;
    if (!after) return { before, after: { ...before, redacted: true } };
    this.#recorded = after;
    if (!content) return { before, after };
    const json = patchBetween(this.#patched, after.json);
    this.#patched = after.json;
    const patch = content.redacts
      ? content.fit(STATE_FIELD, json)
      : content.capture(STATE_FIELD, { json, whole: true });
    return { before, after, patch };
  }
}

/** Undefined if the state is withheld. */
function redacted(version: Version, content: ContentCapture): Version | undefined {
  const json = content.allow(STATE_FIELD, version.json);
  if (json === undefined) return undefined;
  if (sameJson(json, version.json)) return version;
  return { json, hash: hashJson(json), redacted: true, partial: version.partial };
}

/** Each path repeats the keys above it, so a patch can be far larger than the state. */
function patchBetween(before: Json, after: Json): Json {
  const patch = diff(before, after);
  const pathLengths = patch.reduce((sum, { path }) => sum + path.length, 0);
  return pathLengths <= MAX_SIZE ? patch : [{ op: 'replace', path: '', value: after }];
}
