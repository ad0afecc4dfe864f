import { hashJson } from '../../../core/json/hash.js';
import type { Json } from '../../../core/json/json.js';
import { EMPTY_STATE_HASH } from '../../../core/json/patch.js';
import { found, type Query } from '../query.js';
import type { BusDetail, BusEntry, Commit, RawEvent } from '../shapes.js';
import { changesState } from './entries.js';
import { Replay } from './replay.js';

const isCommit = (entry: BusEntry): entry is Commit => entry.type === 'commit';

/** An entry, with the thread's state at that point. */
export function entryDetail(entries: BusEntry[], query: Query): BusDetail {
  const index = entries.findIndex(({ id }) => id === query.entry?.toLowerCase());
  const entry = found(entries[index], 'commit or event');
  const replay = new Replay();
  for (const commit of entries.slice(0, index).filter(isCommit)) replay.take(commit);
  if (isCommit(entry)) {
    const { state, changes } = replay.take(entry);
    return { entry: { ...entry, changes }, ...checked(state, entry.afterHash) };
  }
  const opened = entries.slice(0, index + 1).findLastIndex((each) => each.type === 'event' && each.opensThread);
  const hash = hashAt(entry, entries.slice(Math.max(0, opened), index), entries.slice(index + 1).find(isCommit));
  return { entry, ...(hash && checked(replay.stateWith(hash), hash)) };
}

function checked(state: Json | undefined, hash: string): Omit<BusDetail, 'entry'> {
  return state === undefined ? {} : { state, verified: hashJson(state) === hash };
}

/** An event has no hash of its own, so the commits on either side must tell. Undefined if they cannot. */
function hashAt({ spanId }: RawEvent, before: BusEntry[], next: Commit | undefined): string | undefined {
  const lastIndex = before.findLastIndex(isCommit);
  const last = before[lastIndex] as Commit | undefined;
  const lastHash = last?.afterHash ?? EMPTY_STATE_HASH;
  if (next?.beforeHash === lastHash) return lastHash;
  // The thread was opened again, or a commit is missing.
  if (next?.parentId === spanId) return next.beforeHash;
  const lacksCommit = before.slice(lastIndex + 1).some((entry) => entry.type === 'event' && changesState(entry));
  return lacksCommit || (next && last?.parentId !== spanId) ? undefined : lastHash;
}
