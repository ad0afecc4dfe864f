import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { total } from '../../../core/total.js';
import type { SpoolLocation } from './location.js';
import { newOwner } from './owner.js';

/** Everything here is in the file's name, so one listing gives the spool's size, order and owners. */
export interface SpoolFile {
  folder: string;
  /** Begins with the time of creation, and sorts by it. */
  id: string;
  owner: string;
  count: number;
  bytes: number;
}

/** A missing folder is made, and a process that tidies empty folders can remove it again. */
const CREATE_ATTEMPTS = 4;
const FILE_NAME = /^(\d{13}-\w+)\.(\w+)\.(\d{1,9})\.(\d{1,12})\.v1\.spool$/;

export const pathOf = (file: SpoolFile): string =>
  join(file.folder, `${file.id}.${file.owner}.${file.count}.${file.bytes}.v1.spool`);

export const byAge = (a: SpoolFile, b: SpoolFile): number => (a.id < b.id ? -1 : 1);

export const isMissing = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === 'ENOENT';

const sizeOf = (parts: Buffer[]): number => total(parts, (part) => part.length);

function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch {
    return [];
  }
}

function filesIn(folder: string): SpoolFile[] {
  return namesIn(folder).flatMap((name) => {
    const [, id, owner, count, bytes] = FILE_NAME.exec(name) ?? [];
    return id && owner ? [{ folder, id, owner, count: Number(count), bytes: Number(bytes) }] : [];
  });
}

function prepare({ path, privateRoot }: SpoolLocation): void {
  const folder = privateRoot ?? path;
  makeFolder(folder);
  if (!privateRoot || !process.getuid) return;
  const stats = fs.lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.getuid())
    throw new Error(`${folder} is not this user's own folder`);
  if (stats.mode & 0o077) fs.chmodSync(folder, 0o700);
  fs.accessSync(folder, fs.constants.W_OK);
}

/** Node's own recursive `mkdir` never returns for a path under /proc. */
function makeFolder(path: string, parentMade = false): void {
  try {
    fs.mkdirSync(path, 0o700);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return;
    if (!isMissing(error) || parentMade || dirname(path) === path) throw error;
    makeFolder(dirname(path));
    makeFolder(path, true);
  }
}

/** The spool's files. Processes share them without locks: a file changes hands by a rename, which only one can win. */
export class SpoolFolder {
  readonly #locations: SpoolLocation[];
  #location?: SpoolLocation;
  #owner?: string;
  #sequence = 0;

  constructor(locations: SpoolLocation[]) {
    this.#locations = locations;
  }

  get owner(): string {
    this.#owner ??= newOwner();
    return this.#owner;
  }

  /** Empty if the folder cannot be read. */
  listOtherOwners(): SpoolFile[] {
    if (!succeeds(() => this.#locate())) return [];
    return filesIn(this.#locate().path).filter((file) => file.owner !== this.owner);
  }

  /** The files in this service's default spools for other destinations. */
  listOtherDestinations(): SpoolFile[] {
    if (!this.#location?.privateRoot) return [];
    const { path } = this.#location;
    const others = namesIn(dirname(path)).map((name) => join(dirname(path), name));
    return others.filter((other) => other !== path && !succeeds(() => fs.rmdirSync(other))).flatMap(filesIn);
  }

  /** Throws if the disk refuses, and then leaves no file. */
  create(parts: Buffer[], count: number, createdLike?: SpoolFile): SpoolFile {
    const time = createdLike?.id.slice(0, 13) ?? String(Date.now()).padStart(13, '0');
    const id = `${time}-${(this.#sequence++).toString(36).padStart(6, '0')}${randomBytes(4).toString('hex')}`;
    const file = { folder: this.#locate().path, id, owner: this.owner, count, bytes: sizeOf(parts) };
    for (let attempt = 1; ; attempt++) {
      try {
        if (attempt > 1) {
          prepare(this.#locate());
          makeFolder(file.folder);
        }
        write(pathOf(file), 'wx', parts, 0);
        // Another process may have taken the file while it was still empty.
        fs.accessSync(pathOf(file));
        return file;
      } catch (error) {
        this.remove(file);
        if (!isMissing(error) || attempt === CREATE_ATTEMPTS) throw error;
      }
    }
  }

  /** Throws if the disk refuses, the file is torn, or another process took it and may have missed these parts. */
  append(file: SpoolFile, parts: Buffer[], count: number): SpoolFile {
    if (fs.lstatSync(pathOf(file)).size !== file.bytes) throw new Error('The file is not as long as its name says');
    write(pathOf(file), 'r+', parts, file.bytes);
    const grown = { ...file, count: file.count + count, bytes: file.bytes + sizeOf(parts) };
    fs.renameSync(pathOf(file), pathOf(grown));
    return grown;
  }

  read(file: SpoolFile): Buffer {
    return fs.readFileSync(pathOf(file));
  }

  /** Nothing if another process was first. */
  handTo(owner: string, file: SpoolFile): SpoolFile | undefined {
    const handed = { ...file, owner };
    return succeeds(() => fs.renameSync(pathOf(file), pathOf(handed))) ? handed : undefined;
  }

  remove(file: SpoolFile): boolean {
    return succeeds(() => fs.unlinkSync(pathOf(file)));
  }

  #locate(): SpoolLocation {
    if (this.#location) return this.#location;
    let failure: unknown;
    for (const location of this.#locations) {
      try {
        prepare(location);
        this.#location = location;
        return location;
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure;
  }
}

function write(path: string, flags: string, parts: Buffer[], start: number): void {
  const descriptor = fs.openSync(path, flags, 0o600);
  try {
    let position = start;
    for (const part of parts) {
      for (let done = 0; done < part.length; )
        done += fs.writeSync(descriptor, part, done, part.length - done, position + done);
      position += part.length;
    }
  } catch (error) {
    succeeds(() => fs.ftruncateSync(descriptor, start));
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}
