import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { Priority } from '../priority.js';

/** Everything here is in the file's name, so one listing gives the spool's size, order and owners. */
export interface SpoolFile {
  folder: string;
  /** Begins with the time of creation, and sorts by it. */
  id: string;
  /** Undefined if the name does not say. Such a file is sent, and never shed. */
  service: string | undefined;
  /** Nothing in the file has a lower one. */
  priority: number;
  owner: string;
  count: number;
  bytes: number;
}

const FILE_NAME = /^(\d{13}-\w+?)(?:_([\da-f]{12})_(\d))?\.(\w+)\.(\d{1,9})\.(\d{1,12})\.v1\.spool$/;

export function pathOf({ folder, id, service, priority, owner, count, bytes }: SpoolFile): string {
  const tags = service === undefined ? '' : `_${service}_${priority}`;
  return join(folder, `${id}${tags}.${owner}.${count}.${bytes}.v1.spool`);
}

export const createdAt = (file: SpoolFile): number => Number.parseInt(file.id, 10);

export const byAge = (a: SpoolFile, b: SpoolFile): number => (a.id < b.id ? -1 : 1);

export const isMissing = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === 'ENOENT';

/** Undefined if the action throws. Files here can vanish at any moment, since processes share them. */
export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export const succeeds = (action: () => void): boolean => attempt(() => [action()]) !== undefined;

export const namesIn = (folder: string): string[] => attempt(() => fs.readdirSync(folder)) ?? [];

export function filesIn(folder: string): SpoolFile[] {
  return namesIn(folder).flatMap((name) => {
    const [, id, service, priority = Priority.ordinary, owner, count, bytes] = FILE_NAME.exec(name) ?? [];
    if (!id || !owner) return [];
    return [{ folder, id, service, priority: Number(priority), owner, count: Number(count), bytes: Number(bytes) }];
  });
}

/** Whether it has records that its name does not count: its owner is writing to it, or was killed doing so. */
export const isUnfinished = (file: SpoolFile): boolean =>
  file.bytes === 0 || (attempt(() => fs.lstatSync(pathOf(file)).size) ?? 0) > file.bytes;

/** Node's own recursive `mkdir` never returns for a path under /proc. */
export function makeFolder(path: string, parentMade = false): void {
  try {
    fs.mkdirSync(path, 0o700);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return;
    if (!isMissing(error) || parentMade || dirname(path) === path) throw error;
    makeFolder(dirname(path));
    makeFolder(path, true);
  }
}

/** Another user could put a folder or a link in its place, to read spans or to plant them. */
export function isOwnFolder(path: string): boolean {
  const stats = attempt(() => fs.lstatSync(path));
  return stats?.isDirectory() === true && (!process.getuid || stats.uid === process.getuid());
}
