import jsonPatch, { type Operation } from 'fast-json-patch';
import { hashJson } from '../../core/json/hash.js';
import type { Json } from '../../core/json/json.js';
import { mismatched, unverifiable, VERIFIED, type Verdict } from './findings.js';

// A few `copy` operations can double a state again and again.
const MAX_COPIED_LENGTH = 1024 * 1024;

/** A state that was rebuilt from patches, and whose hash matched. */
export interface State {
  json: Json;
  /** How much JSON text `copy` operations have added to it. */
  copied: number;
}

/** Applies an RFC 6902 patch, using up `before`. Gives the new state only if it has the hash. */
export function rebuild(before: State, patchText: string, hash: string): { verdict: Verdict; state?: State } {
  let { json, copied } = before;
  try {
    for (const operation of JSON.parse(patchText) as Operation[]) {
      if (/\/(__proto__|constructor\/prototype)(\/|$)/.test(operation.path)) {
        return { verdict: unverifiable('the patch names a prototype, so it is not applied') };
      }
      if (operation.op === 'copy') copied += JSON.stringify(jsonPatch.getValueByPointer(json, operation.from)).length;
      if (copied > MAX_COPIED_LENGTH) throw new RangeError();
      json = jsonPatch.applyOperation(json, operation, true).newDocument;
    }
    const found = hashJson(json);
    if (found === hash) return { verdict: VERIFIED, state: { json, copied } };
    return { verdict: mismatched(`the patched state hashes to ${found}, but after_hash is ${hash}`) };
  } catch (error) {
    if (error instanceof RangeError) return { verdict: unverifiable('the state is too large or deep to rebuild') };
    // The library's message quotes the state.
    return { verdict: mismatched('the patch does not apply to the state before it') };
  }
}
