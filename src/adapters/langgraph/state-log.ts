import { hashJson } from '../../core/json/hash.js';
import { isObject, type Json, type JsonObject } from '../../core/json/json.js';
import { CUT_KEY, snapshot } from '../../core/json/snapshot.js';
import type { ContentCapture } from '../../core/privacy/content.js';
import { STATE_FIELD, type StateChange, type StateHash } from '../../tracer/recorder/state-change.js';
import { ChannelHasher } from './channel-hasher.js';
import { standIn } from './json-form.js';

interface Version extends StateHash {
  json: JsonObject;
  /** Kept, since it is the next change's `before` too, and a redactor may answer differently each time. */
  afterRedaction?: StateHash;
}

/** Follows one graph run's state through the views of it that callbacks give, which a schema may narrow. */
export class StateLog {
  readonly #hasher = new ChannelHasher();
  readonly #writtenKeys = new Set<string>();
  readonly #writers = new Set<string>();
  #last: Version | undefined;

  wrote(node: string, updates: unknown[]): void {
    this.#writers.add(node);
    for (const update of updates) {
      if (!isObject(update)) continue;
      for (const key of Object.keys(update)) this.#writtenKeys.add(key);
    }
  }

  /** Gives the change since the last view, if there is one. */
  see(view: unknown): StateChange | undefined {
    const before = this.#last;
    const after = this.#versionOf(view);
    const tag = [...this.#writers].sort().join(',') || undefined;
    // A partial hash may have missed what was written.
    const unchanged = before?.hash === after.hash && !(after.partial && this.#writtenKeys.size > 0);
    this.#writtenKeys.clear();
    this.#writers.clear();
    if (unchanged) return undefined;
    this.#last = after;
    if (!before) return undefined;
    return { tag, describe: (content) => ({ before: recorded(before, content), after: recorded(after, content) }) };
  }

  #versionOf(view: unknown): Version {
    const { json: form, cut } = snapshot(view, standIn);
    const json = isObject(form) ? form : { __root__: form };
    let partial = cut;
    // A key that was written and is not shown has a value that only its reducer knows.
    for (const key in this.#last?.json) {
      if (Object.hasOwn(json, key) || this.#writtenKeys.has(key) || key === CUT_KEY) continue;
      json[key] = this.#last.json[key] as Json;
      partial ||= this.#last.partial;
    }
    return { json, hash: this.#hasher.hash(json), partial };
  }
}

function recorded(version: Version, content: ContentCapture | undefined): StateHash {
  if (!content?.redacts) return version;
  if (!version.afterRedaction) {
    // A state that is withheld is hashed as no context is.
    const hash = hashJson(content.allow(STATE_FIELD, version.json) ?? '');
    version.afterRedaction = { hash, redacted: hash !== version.hash, partial: version.partial };
  }
  return version.afterRedaction;
}
