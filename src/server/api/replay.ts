import jsonPatch, { type Operation } from 'fast-json-patch';
import { hashContext } from '../../core/json/hash.js';
import { isObject, type Json } from '../../core/json/json.js';
import type { Change, Commit } from './shapes.js';

/** The hash from which a thread starts. */
export const EMPTY_STATE = hashContext({});
// The bus writes no others, and a few `copy` operations could double a state again and again.
const OPERATIONS = new Set<unknown>(['add', 'replace', 'remove']);

/** A recorded patch as changes, without the values that they replace. Undefined if it is not a whole patch. */
export function changesOf(patch: Json | undefined): Change[] | undefined {
  const isOperation = (item: Json): boolean =>
    isObject(item) && OPERATIONS.has(item.op) && typeof item.path === 'string';
  if (!Array.isArray(patch) || !patch.every(isOperation)) return undefined;
  return (patch as { op: string; path: string; value?: Json }[]).map(({ op, path, value }) => ({
    op,
    path,
    after: value,
  }));
}

/** The state after the last of these commits, and that commit's changes with the values that they replaced. */
export function replay(commits: readonly Commit[]): { state?: Json; changes?: Change[] } {
  // Several processes may have one thread open, so there can be several states to go on from.
  const heads = new Map<string, Json[]>();
  let last: ReturnType<typeof replay> = {};
  for (const { beforeHash, afterHash, changes } of commits) {
    const before = beforeHash === EMPTY_STATE ? {} : heads.get(beforeHash)?.pop();
    last = apply(before, changes);
    if (last.state !== undefined && !heads.get(afterHash)?.push(last.state)) heads.set(afterHash, [last.state]);
  }
  return last;
}

function apply(before: Json | undefined, changes: Change[] | undefined): ReturnType<typeof replay> {
  if (before === undefined || !changes) return { changes };
  let state = before;
  try {
    const applied = changes.map((change) => {
      // The state is changed in place, so it may share nothing with the patches.
      const operation = { op: change.op, path: change.path, value: structuredClone(change.after) } as Operation;
      const { newDocument, removed } = jsonPatch.applyOperation(state, operation, true);
      state = newDocument;
      return { ...change, before: removed };
    });
    return { state, changes: applied };
  } catch {
    // Redaction can take away what a later patch refers to.
    return { changes };
  }
}
