import type { Report } from '../../../core/problem.js';
import { total } from '../../../core/total.js';
import { byAge, type SpoolFile, type SpoolFolder } from './folder.js';
import { stateOfOwner } from './owner.js';

/** The age at which a file is taken from an owner in each state. A running one may be frozen, or a dead worker. */
const ABANDONED_AFTER_MILLIS = { gone: Number.NEGATIVE_INFINITY, elsewhere: 30_000, running: 600_000 };

/** Asks the system once for each owner. */
function ownerStates(atStart: boolean) {
  const states = new Map<string, ReturnType<typeof stateOfOwner>>();
  return ({ owner }: SpoolFile) => {
    const state = states.get(owner) ?? stateOfOwner(owner);
    states.set(owner, state);
    // At start-up, another host's files are most likely those of the container that this one replaces.
    return state === 'elsewhere' && atStart ? 'gone' : state;
  };
}

/** Takes over the files that other processes have left, oldest first. Only an idle process takes a living one's. */
export function takeAbandoned(folder: SpoolFolder, atStart: boolean, idle: boolean): SpoolFile[] {
  const stateOf = ownerStates(atStart);
  const isAbandoned = (file: SpoolFile) =>
    (idle || stateOf(file) === 'gone') &&
    Date.now() - Number.parseInt(file.id, 10) > ABANDONED_AFTER_MILLIS[stateOf(file)];
  const abandoned = folder.listOtherOwners().filter(isAbandoned).sort(byAge);
  return abandoned.flatMap((file) => folder.handTo(folder.owner, file) ?? []);
}

/** The files that ended processes of this service left for another endpoint or other headers. */
export function findUndeliverable(folder: SpoolFolder): SpoolFile[] {
  const stateOf = ownerStates(true);
  return folder.listOtherDestinations().filter((file) => stateOf(file) === 'gone');
}

export function reportUndeliverable(files: SpoolFile[], report: Report): void {
  if (files.length === 0) return;
  const folders = [...new Set(files.map((file) => file.folder))].join(', ');
  const count = total(files, (file) => file.count);
  const advice = `If none will run again, give an OtlpExporter their folder as spoolDir: ${folders}`;
  report('spool_orphaned', `${count} spans wait for an exporter with another endpoint or other headers. ${advice}`);
}
