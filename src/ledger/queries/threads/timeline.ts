import { choose, pageOf, type Query } from '../query.js';
import type { BusEntry, Timeline } from '../shapes.js';
import { entriesTouching } from './paths.js';

const ENTRIES_A_PAGE = 500;

/** Without a `page`, it gives the one that holds `entry`. */
export function timeline(entries: BusEntry[], query: Query): Timeline {
  const type = choose(query, 'show', { commit: 'commit', event: 'event' });
  const tag = query.tag?.trim().toLowerCase();
  const path = query.path?.trim();
  const touching = path && entriesTouching(entries, path);
  const matching = entries.filter(
    (entry) => (!type || entry.type === type) && (!tag || hasTag(entry, tag)) && (!touching || touching.has(entry.id)),
  );
  const selected = Math.max(
    0,
    matching.findIndex(({ id }) => id === query.entry),
  );
  const page = query.page ?? String(1 + Math.floor(selected / ENTRIES_A_PAGE));
  return {
    ...pageOf(matching, { page }, ENTRIES_A_PAGE),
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
