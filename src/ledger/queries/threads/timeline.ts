import jsonPatch from 'fast-json-patch';
import { hashJson } from '../../../core/json/hash.js';
import type { Json } from '../../../core/json/json.js';
import { choose, found, pageOf, type Query } from '../query.js';
import type { BusDetail, BusEntry, Timeline } from '../shapes.js';
import { changesOf, replay } from './replay.js';

const ENTRIES_A_PAGE = 500;

export function timeline(entries: BusEntry[], query: Query): Timeline {
  const type = choose(query, 'show', { commit: 'commit', event: 'event' });
  const tag = query.tag?.trim().toLowerCase();
  const path = query.path?.trim();
  const matching = entries.filter(
    (entry) => (!type || entry.type === type) && (!tag || hasTag(entry, tag)) && (!path || touches(entry, path)),
  );
  return {
    ...pageOf(matching, query, ENTRIES_A_PAGE),
    tags: [...new Set(entries.map((entry) => entry.tag))].sort(),
    hasContent: entries.some((entry) => entry.type === 'event' || entry.changes),
  };
}

/** An event also answers to its type as the protocol spells it. */
function hasTag(entry: BusEntry, pattern: string): boolean {
  const names = entry.type === 'event' ? [entry.tag, String(entry.event.type)] : [entry.tag];
  return names.some((name) =>
    pattern.endsWith('*') ? name.toLowerCase().startsWith(pattern.slice(0, -1)) : name.toLowerCase() === pattern,
  );
}

/** Whether the entry changes something at or below the path, or adds or removes a parent that holds it. */
function touches(entry: BusEntry, path: string): boolean {
  const pointer = path.startsWith('/') ? path : `/${path}`;
  const delta = entry.type === 'event' && entry.event.type === 'STATE_DELTA' ? entry.event.delta : undefined;
  const changes = entry.type === 'commit' ? entry.changes : changesOf(delta);
  return (changes ?? []).some((change) => {
    if (change.path.includes(path)) return true;
    if (!pointer.startsWith(`${change.path}/`)) return false;
    return change.op !== 'add' || holds(change.after, pointer.slice(change.path.length + 1).split('/'));
  });
}

function holds(value: Json | undefined, [key, ...rest]: string[]): boolean {
  if (!key) return true;
  const name = jsonPatch.unescapePathComponent(key);
  if (typeof value !== 'object' || value === null || !Object.hasOwn(value, name)) return false;
  return holds((value as Record<string, Json>)[name], rest);
}

export function entryDetail(entries: BusEntry[], query: Query): BusDetail {
  const index = entries.findIndex(({ id }) => id === query.entry);
  const entry = found(entries[index], 'commit or event');
  const commits = entries.slice(0, index + 1).filter((each) => each.type === 'commit');
  const last = commits.at(-1);
  if (!last) return { entry, state: {} };
  const { state, changes } = replay(commits);
  return {
    entry: entry.type === 'commit' ? { ...entry, changes } : entry,
    state,
    verified: state === undefined ? undefined : hashJson(state) === last.afterHash,
  };
}
