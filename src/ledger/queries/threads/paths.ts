import jsonPatch from 'fast-json-patch';
import type { Json } from '../../../core/json/json.js';
import type { BusEntry, Change } from '../shapes.js';
import { changesOf, Replay } from './replay.js';

const segmentsOf = (pointer: string): string[] => pointer.replace(/\/$/, '').split('/').slice(1);

/** The ids of the entries that change the value at a JSON Pointer. Other text is also looked for within pointers. */
export function entriesTouching(entries: BusEntry[], path: string): Set<string> {
  const isPointer = path.startsWith('/');
  const target = segmentsOf(isPointer ? path : `/${path}`);
  const touches = (changes: Change[] | undefined, mayExist: boolean): boolean =>
    (changes ?? []).some((change) => (!isPointer && change.path.includes(path)) || reaches(change, target, mayExist));
  const mayHold = (state: Json | undefined): boolean => state === undefined || holds(state, target);

  const replay = new Replay();
  const ids = new Set<string>();
  for (const entry of entries) {
    if (entry.type === 'event') {
      if (entry.event.type === 'STATE_DELTA' && touches(changesOf(entry.event.delta), true)) ids.add(entry.id);
      continue;
    }
    const before = mayHold(replay.stateWith(entry.beforeHash));
    const after = mayHold(replay.take(entry).state);
    // A commit knows more than its event: the state, and the effect of a move or a copy.
    if (!touches(entry.changes, before || after)) ids.delete(entry.cause?.id as string);
    else for (const id of [entry.id, entry.cause?.type === 'STATE_DELTA' && entry.cause.id]) if (id) ids.add(id);
  }
  return ids;
}

/** Whether a change is at or below the target, is of a parent that holds it, or shifts it within an array. */
function reaches({ op, path, after }: Change, target: string[], mayExist: boolean): boolean {
  const changed = path.split('/').slice(1);
  const fork = changed.findIndex((segment, index) => index < target.length && segment !== target[index]);
  if (fork < 0 && changed.length >= target.length) return true;
  if (fork < 0) return op === 'add' ? holds(after, target.slice(changed.length)) : mayExist;
  const shifts = op !== 'replace' && fork === changed.length - 1 && Number(changed[fork]) < Number(target[fork]);
  return shifts && mayExist;
}

function holds(value: Json | undefined, [key, ...rest]: string[]): boolean {
  if (key === undefined) return true;
  const name = jsonPatch.unescapePathComponent(key);
  if (typeof value !== 'object' || value === null || !Object.hasOwn(value, name)) return false;
  return holds((value as Record<string, Json>)[name], rest);
}
