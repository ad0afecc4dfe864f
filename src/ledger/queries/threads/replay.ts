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

/** The state after the last of these commits, and that commit's changes with the values that they replaced. */
export function replay(commits: readonly Commit[]): Replayed {
  // Several processes may have one thread open, so there can be several states to go on from.
  const heads = new Map<string, Json[]>();
  let last: Replayed = {};
  for (const { beforeHash, afterHash, changes } of commits) {
    const before = beforeHash === EMPTY_STATE_HASH ? {} : heads.get(beforeHash)?.pop();
    last = apply(before, changes);
    if (last.state !== undefined && !heads.get(afterHash)?.push(last.state)) heads.set(afterHash, [last.state]);
  }
  return last;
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
