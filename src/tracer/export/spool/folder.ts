import { randomInt } from 'node:crypto';
import * as fs from 'node:fs';
import { Priority } from '../priority.js';
import { FileWriter } from './file-writer.js';
import {
  attempt,
  filesIn,
  isMissing,
  isOwnFolder,
  isUnfinished,
  makeFolder,
  pathOf,
  type SpoolFile,
  succeeds,
} from './files.js';
import type { SpoolLocation } from './location.js';
import { newOwner } from './owner.js';
import { type Chunk, readRecords } from './records.js';

/** A missing folder is made, and a process that tidies empty folders can remove it again. */
const CREATE_ATTEMPTS = 4;

function prepare({ path, privateRoot }: SpoolLocation): void {
  if (privateRoot) {
    makeFolder(privateRoot);
    if (!isOwnFolder(privateRoot)) throw new Error(`${privateRoot} is not this user's own folder`);
    if (process.getuid && fs.lstatSync(privateRoot).mode & 0o077) fs.chmodSync(privateRoot, 0o700);
    fs.accessSync(privateRoot, fs.constants.W_OK);
  }
  makeFolder(path);
}

/** The file as its name should describe it. Only a file that a kill left unfinished has to be read. */
export function recounted(file: SpoolFile): SpoolFile {
  const records = isUnfinished(file) ? attempt(() => fs.readFileSync(pathOf(file))) : undefined;
  if (!records) return file;
  const count = Math.max(file.count, readRecords(records).spans.length);
  return { ...file, count, bytes: records.length, priority: Priority.ordinary };
}

/** The spool's files. Processes share them without locks: a file changes hands by a rename, which only one can win. */
export class SpoolFolder {
  readonly locations: SpoolLocation[];
  /** The id of the service that writes here. */
  service: string;
  #location?: SpoolLocation;
  #owner?: string;
  #sequence = 0;

  constructor(locations: SpoolLocation[], service: string) {
    this.locations = locations;
    this.service = service;
  }

  get owner(): string {
    this.#owner ??= newOwner();
    return this.#owner;
  }

  /** Undefined while no location can be used. */
  get path(): string | undefined {
    return attempt(() => this.#locate().path);
  }

  listOtherOwners(): SpoolFile[] {
    const { path } = this;
    return path ? filesIn(path).filter((file) => file.owner !== this.owner) : [];
  }

  /** Starts a file with this chunk. Throws if the disk refuses, and then leaves no file. */
  create(chunk: Chunk, like?: SpoolFile): { file: SpoolFile; writer: FileWriter } {
    const time = like?.id.slice(0, 13) ?? String(Date.now()).padStart(13, '0');
    const random = randomInt(2 ** 32).toString(16);
    const id = `${time}-${(this.#sequence++).toString(36).padStart(6, '0')}${random.padStart(8, '0')}`;
    const { service } = like ?? this;
    const folder = this.#locate().path;
    const file = { folder, id, service, priority: chunk.priority, owner: this.owner, count: 0, bytes: 0 };
    for (let tries = 1; ; tries++) {
      let writer: FileWriter | undefined;
      try {
        if (tries > 1) prepare(this.#locate());
        writer = new FileWriter(file);
        writer.write(chunk);
        return { file, writer };
      } catch (error) {
        writer?.close();
        this.remove(file);
        if (!isMissing(error) || tries === CREATE_ATTEMPTS) throw error;
      }
    }
  }

  /** Makes a file ours, also from another folder. Undefined if another process was first, or it is empty. */
  take(file: SpoolFile): SpoolFile | undefined {
    const taken = { ...recounted(file), folder: this.#locate().path, owner: this.owner };
    if (!succeeds(() => fs.renameSync(pathOf(file), pathOf(taken)))) return undefined;
    if (taken.count > 0) return taken;
    this.remove(taken);
    return undefined;
  }

  /** Undefined if another process has taken it. */
  rename(file: SpoolFile, changes: Partial<SpoolFile>): SpoolFile | undefined {
    const changed = { ...file, ...changes };
    return succeeds(() => fs.renameSync(pathOf(file), pathOf(changed))) ? changed : undefined;
  }

  remove(file: SpoolFile): boolean {
    return succeeds(() => fs.unlinkSync(pathOf(file)));
  }

  #locate(): SpoolLocation {
    if (this.#location) return this.#location;
    let failure: unknown;
    for (const location of this.locations) {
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
