import jsonPatch from 'fast-json-patch';
import type { PatchOperation } from './diff.js';
import { hashJson } from './hash.js';
import { isObject, type Json } from './json.js';

/** The hash of `{}`, from which a thread's patches start. */
export const EMPTY_STATE_HASH = hashJson({});

// `diff` writes no others, and a few `copy` operations could double a state again and again.
const APPLIED = new Set<unknown>(['add', 'replace', 'remove']);
const UNSUPPORTED = new Set<unknown>(['copy', 'move', 'test']);
const PROTOTYPE_PATH = /\/(__proto__|constructor\/prototype)(\/|$)/;

export type PatchFault = 'unsupported' | 'prototype' | 'tooDeep' | 'inapplicable';

/** `replaced` has, for each operation, the value that it took away. */
type Patched = { state: Json; replaced: (Json | undefined)[] } | { fault: PatchFault };

/** Whether this is a patch of the kind that `diff` writes. */
export function isPatch(value: unknown): value is PatchOperation[] {
  return (
    Array.isArray(value) &&
    value.every((item) => isObject(item) && APPLIED.has(item.op) && typeof item.path === 'string')
  );
}

/** Applies a stored RFC 6902 patch, which may be damaged. `before` is changed in place, even if the patch fails. */
export function applyPatch(before: Json, patch: unknown): Patched {
  if (!isPatch(patch)) {
    const unsupported = Array.isArray(patch) && patch.some((item) => UNSUPPORTED.has(item?.op));
    return { fault: unsupported ? 'unsupported' : 'inapplicable' };
  }
  if (patch.some(({ path }) => PROTOTYPE_PATH.test(path))) return { fault: 'prototype' };
  let state = before;
  try {
    // Later operations change the state in place, so it may share nothing with the patch.
    const replaced = structuredClone(patch).map((operation) => {
      const { newDocument, removed } = jsonPatch.applyOperation(state, operation, true);
      state = newDocument;
      return removed;
    });
    return { state, replaced };
  } catch (error) {
    // The library's message quotes the state, so it is not passed on.
    return { fault: error instanceof RangeError ? 'tooDeep' : 'inapplicable' };
  }
}
