import { randomBytes } from 'node:crypto';
import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { packMember } from './members.js';
import { MIB } from './request.js';

/** Before compression. Retention and erasure rewrite whole files, so none is large. */
const MAX_FILE_BYTES = 256 * MIB;

/** Where a request is in the record. */
export interface Appended {
  path: string;
  position: number;
  end: number;
}

interface OpenFile {
  path: string;
  descriptor: number;
  day: string;
  textBytes: number;
}

const today = (): string => new Date().toISOString().slice(0, 10);

/** Writes the record. It appends only to files that it made itself, so a torn request stays the last of its file. */
export class Appender {
  readonly folder: string;
  #file: OpenFile | undefined;

  /** Throws if the folder cannot be written. */
  constructor(folder: string) {
    this.folder = resolve(folder);
    this.makeFolder();
    accessSync(this.folder, constants.W_OK);
  }

  /** `line` ends with its line break. When this returns, the line outlives the process. */
  append(line: Buffer): Appended {
    const member = packMember(line);
    const file = this.#current();
    const position = fstatSync(file.descriptor).size;
    try {
      writeFileSync(file.descriptor, member);
    } catch (error) {
      this.#undo(file, position);
      throw error;
    }
    file.textBytes += line.length;
    return { path: file.path, position, end: position + member.length };
  }

  /** The next request begins a new file. */
  close(): void {
    const file = this.#file;
    this.#file = undefined;
    if (file) closeSync(file.descriptor);
  }

  makeFolder(): void {
    // The folder is often inside a repository, and it may hold prompts.
    if (mkdirSync(this.folder, { recursive: true, mode: 0o700 })) {
      writeFileSync(join(this.folder, '.gitignore'), '*\n', { mode: 0o600 });
    }
  }

  #current(): OpenFile {
    const file = this.#file;
    // Writing to a file that the user has deleted would succeed, and keep nothing.
    if (file && file.textBytes < MAX_FILE_BYTES && file.day === today() && fstatSync(file.descriptor).nlink > 0) {
      return file;
    }
    this.close();
    this.makeFolder();
    const time = new Date().toISOString().replace(/[-:.]/g, '');
    const path = join(this.folder, `traces-${time}-${randomBytes(3).toString('hex')}.jsonl.gz`);
    this.#file = { path, descriptor: openSync(path, 'ax', 0o600), day: today(), textBytes: 0 };
    return this.#file;
  }

  /** A full disk takes the first part of a request. */
  #undo({ descriptor }: OpenFile, position: number): void {
    try {
      ftruncateSync(descriptor, position);
    } catch {
      this.close();
    }
  }
}
