import { isObject, type Json, type JsonObject, sameJson } from './json.js';

export type PatchOperation = { op: 'add' | 'replace'; path: string; value: Json } | { op: 'remove'; path: string };

/** The RFC 6902 patch from one state to the next. Subtrees that the two share are not entered. */
export function diff(before: Json, after: Json, path = '', patch: PatchOperation[] = []): PatchOperation[] {
  if (before === after) return patch;
  if (Array.isArray(before) && Array.isArray(after)) diffItems(before, after, path, patch);
  else if (isObject(before) && isObject(after)) diffFields(before, after, path, patch);
  else patch.push({ op: 'replace', path, value: after });
  return patch;
}

function diffFields(before: JsonObject, after: JsonObject, path: string, patch: PatchOperation[]): void {
  const pathTo = (key: string): string => `${path}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
  for (const key of Object.keys(before))
    if (!Object.hasOwn(after, key)) patch.push({ op: 'remove', path: pathTo(key) });
  for (const key of Object.keys(after)) {
    const value = after[key] as Json;
    if (!Object.hasOwn(before, key)) patch.push({ op: 'add', path: pathTo(key), value });
    else if (before[key] !== value) diff(before[key] as Json, value, pathTo(key), patch);
  }
}

function diffItems(before: Json[], after: Json[], path: string, patch: PatchOperation[]): void {
  let oldEnd = before.length;
  let newEnd = after.length;
  // Setting the common tail aside makes one insertion or removal one operation.
  while (oldEnd !== newEnd && oldEnd > 0 && newEnd > 0 && sameJson(after[newEnd - 1], before[oldEnd - 1])) {
    oldEnd--;
    newEnd--;
  }
  const paired = Math.min(oldEnd, newEnd);
  for (let index = 0; index < paired; index++) {
    if (before[index] !== after[index]) diff(before[index] as Json, after[index] as Json, `${path}/${index}`, patch);
  }
  for (let index = oldEnd - 1; index >= paired; index--) patch.push({ op: 'remove', path: `${path}/${index}` });
  for (let index = paired; index < newEnd; index++) {
    patch.push({ op: 'add', path: `${path}/${index}`, value: after[index] as Json });
  }
}
