import type { Json } from '../../../core/json/json.js';
import { applyPatch, EMPTY_STATE_HASH, isPatch } from '../../../core/json/patch.js';
import type { Change, Commit } from '../shapes.js';

interface Replayed {
  state?: Json;
  changes?: Change[];
}

/** A recorded patch as changes, without the values that they replace. Undefined if it is not a whole patch. */
export function changesOf(patch: unknown): Change[] | undefined {
  if (!isPatch(patch)) return undefined;
  return patch.map((each) => ({ op: each.op, path: each.path, after: 'value' in each ? each.value : undefined }));
}

/** Follows a thread's commits. Several processes may have it open, so there can be several states to go on from. */
export class Replay {
  readonly #heads = new Map<string, Json[]>();

  /** The state with this hash, if the commits so far have left one. A later commit changes it in place. */
  stateWith(hash: string): Json | undefined {
    return hash === EMPTY_STATE_HASH ? {} : this.#heads.get(hash)?.at(-1);
  }

  /** The state after the commit, and its changes with the values that they replaced. */
  take({ beforeHash, afterHash, changes }: Commit): Replayed {
    const replayed = apply(this.stateWith(beforeHash), changes);
    const { state } = replayed;
    this.#heads.get(beforeHash)?.pop();
    if (state !== undefined && !this.#heads.get(afterHash)?.push(state)) this.#heads.set(afterHash, [state]);
    return replayed;
  }
}

function apply(before: Json | undefined, changes: Change[] | undefined): Replayed {
  if (before === undefined || !changes) return { changes };
  const patch = changes.map(({ op, path, after }) => ({ op, path, value: after }));
  const patched = applyPatch(before, patch);
  // Redaction can take away what a later patch refers to.
  if ('fault' in patched) return { changes };
  return {
    state: patched.state,
    changes: changes.map((each, index) => ({ ...each, before: patched.replaced[index] })),
  };
}
