import { isObject, type Json, type JsonObject } from '../../core/json/json.js';
import type { StateChange } from '../../tracer/recorder/state-change.js';
import { ChannelHasher } from './channel-hasher.js';
import { jsonForm } from './json-form.js';

/** Follows one graph run's state through the views of it that callbacks give, which a schema may narrow. */
export class StateLog {
  readonly #hasher = new ChannelHasher();
  readonly #writtenKeys = new Set<string>();
  readonly #writers = new Set<string>();
  #state: JsonObject = {};
  #hash: string | undefined;

  wrote(node: string, updates: unknown[]): void {
    this.#writers.add(node);
    for (const update of updates) {
      if (!isObject(update)) continue;
      for (const key of Object.keys(update)) this.#writtenKeys.add(key);
    }
  }

  /** Gives the change since the last view, if there is one. */
  see(view: unknown): StateChange | undefined {
    const form = jsonForm(view);
    // A key that was written and is not shown has a value that only its reducer knows.
    const shown = isObject(form) ? form : { __root__: form };
    for (const key in this.#state) {
      if (!Object.hasOwn(shown, key) && !this.#writtenKeys.has(key)) shown[key] = this.#state[key] as Json;
    }
    this.#state = shown;
    const beforeHash = this.#hash;
    const afterHash = this.#hasher.hash(this.#state);
    const tag = [...this.#writers].sort().join(',') || undefined;
    this.#hash = afterHash;
    this.#writtenKeys.clear();
    this.#writers.clear();
    return beforeHash === undefined || beforeHash === afterHash ? undefined : { beforeHash, afterHash, tag };
  }
}
