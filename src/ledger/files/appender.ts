import { randomBytes } from 'node:crypto';
import { accessSync, closeSync, constants, fstatSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { MIB } from './request.js';
import { lineInFile, type StoredLine } from './stored-line.js';

const MAX_FILE_BYTES = 256 * MIB;

/** Appends only to files that it made itself, so a torn line stays the last one and two servers can share a folder. */
export class Appender {
  readonly #folder: string;
  #file: { path: string; descriptor: number } | undefined;

  /** Throws if the folder cannot be written. */
  constructor(folder: string) {
    this.#folder = resolve(folder);
    this.#makeFolder();
    accessSync(this.#folder, constants.W_OK);
  }

  /** `line` ends with its line break. When this returns, the line outlives the process. */
  append(line: Buffer): StoredLine {
    try {
      const stats = this.#file && fstatSync(this.#file.descriptor);
      // Writing to a file that the user has deleted would succeed, and keep nothing.
      if (stats && (stats.nlink === 0 || stats.size >= MAX_FILE_BYTES)) this.close();
      const position = this.#file && stats ? stats.size : 0;
      this.#file ??= this.#create();
      writeFileSync(this.#file.descriptor, line);
      return lineInFile(this.#file.path, position, line.length);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    const file = this.#file;
    this.#file = undefined;
    if (file) closeSync(file.descriptor);
  }

  #create(): { path: string; descriptor: number } {
    this.#makeFolder();
    const time = new Date().toISOString().replace(/[-:.]/g, '');
    const path = join(this.#folder, `traces-${time}-${randomBytes(3).toString('hex')}.jsonl`);
    return { path, descriptor: openSync(path, 'ax', 0o600) };
  }

  #makeFolder(): void {
    // The folder is often inside a repository, and it may hold prompts.
    if (mkdirSync(this.#folder, { recursive: true, mode: 0o700 })) {
      writeFileSync(join(this.#folder, '.gitignore'), '*\n', { mode: 0o600 });
    }
  }
}
