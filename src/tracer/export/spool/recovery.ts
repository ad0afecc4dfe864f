import { lstatSync } from 'node:fs';
import { attempt, byAge, createdAt, isUnfinished, pathOf, type SpoolFile } from './files.js';
import type { SpoolFolder } from './folder.js';
import { stateOfOwner } from './owner.js';

/** The age at which a file is taken from an owner in each state. A running one may be frozen. */
const ABANDONED_AFTER_MILLIS = { gone: Number.NEGATIVE_INFINITY, elsewhere: 30_000, running: 600_000 };
/** A file is open for a tenth of a second at a time, unless its owner's event loop is blocked. */
const WRITING_MILLIS = 2000;

/** Asks the system once for each owner. */
export function ownerStates(atStart: boolean) {
  const states = new Map<string, ReturnType<typeof stateOfOwner>>();
  return (file: SpoolFile) => {
    const state = states.get(file.owner) ?? stateOfOwner(file.owner);
    states.set(file.owner, state);
    // At start-up, another host's files are most likely those of the container that this one replaces.
    return state === 'elsewhere' && atStart && !isBeingWritten(file) ? 'gone' : state;
  };
}

/** Takes over the files that other processes have left, oldest first. A living one's only if ours are getting through. */
export function takeAbandoned(folder: SpoolFolder, atStart: boolean, canDeliver: boolean): SpoolFile[] {
  const stateOf = ownerStates(atStart);
  const isAbandoned = (file: SpoolFile) =>
    stateOf(file) === 'gone' ||
    (canDeliver && Date.now() - createdAt(file) > ABANDONED_AFTER_MILLIS[stateOf(file)] && !isBeingWritten(file));
  const abandoned = folder.listOtherOwners().filter(isAbandoned).sort(byAge);
  return abandoned.flatMap((file) => folder.take(file) ?? []);
}

/** Such a file is left alone: its owner would go on writing calls into a file that the taker has read. */
export function isBeingWritten(file: SpoolFile): boolean {
  const writtenAt = attempt(() => lstatSync(pathOf(file)).mtimeMs) ?? 0;
  return Date.now() - writtenAt < WRITING_MILLIS && isUnfinished(file);
}
