import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import {
  checkpointPathOf,
  type Head,
  type Mark,
  makeSealsFolder,
  readCheckpoint,
  replaceFile,
  signCheckpoint,
} from './checkpoint.js';
import { dayPathOf, type Entry, type Logged, readLog } from './entries.js';
import { leafHash, MerkleTree } from './merkle.js';
import type { Signer, Verifier } from './signed-note.js';
import { TenantNames } from './tenant-names.js';

export interface NewEntry {
  entry: Entry;
  data?: Buffer;
}

const DURABLE = { mode: 0o600, flush: true };

/** The one writer of a folder of seals. Replacing the checkpoint is the one step that adds to them. */
export class LogWriter {
  readonly origin: string;
  readonly names: TenantNames;
  /** Whether nothing was ever sealed here. */
  readonly isNew: boolean;
  /** Where the last writer's sealing ended, if it was killed. */
  readonly resumeAt: Mark | undefined;
  #head: Head;
  #previousKey: Verifier | undefined;
  #tree = new MerkleTree();
  #bytes = 0;
  /** The day that each expiry left. */
  #expiries: string[] = [];

  /** Throws unless the seals are this key's or the previous one's: signing others would vouch for a forger. */
  constructor(
    readonly folder: string,
    readonly signer: Signer,
    previousKey?: Verifier,
  ) {
    const found = readCheckpoint(folder);
    if (found && found.key.text !== signer.verifier.text) {
      if (found.key.text !== previousKey?.text) {
        const advice = 'name its file with --signing-key, or its verifier with --previous-key to change keys';
        throw new Error(`${folder} was sealed with another key; ${advice}`);
      }
      this.#previousKey = previousKey;
    }
    this.origin = found?.origin ?? `spanledger/${randomBytes(16).toString('hex')}`;
    this.isNew = !found;
    this.resumeAt = found?.open;
    this.#head = found ?? {
      origin: this.origin,
      size: 0,
      root: this.#tree.root().toString('base64'),
      sealedAt: new Date().toISOString(),
    };
    this.names = new TenantNames(folder, this.origin);
    makeSealsFolder(folder);
  }

  /** Signs the same tree again, with another mark. It needs no `load`, and comes before the first `commit`. */
  mark(open: Mark | undefined): void {
    this.#sign(this.#head, open);
  }

  /** Checks the log, which must come before `commit`. */
  async load(open?: Mark): Promise<void> {
    const expiries: string[] = [];
    const { tree, bytes } = await this.read(({ entry }) => entry.type === 'expiry' && expiries.push(entry.before));
    [this.#tree, this.#bytes, this.#expiries] = [tree, bytes, expiries];
    if (!this.#previousKey) return;
    const [previous, next] = [this.#previousKey.text, this.signer.verifier.text];
    this.commit([{ entry: { type: 'key', previous, next, time: new Date().toISOString() } }], open);
    this.#previousKey = undefined;
  }

  get sealedAt(): string {
    return this.#head.sealedAt;
  }

  read(onEntry: (logged: Logged) => void): ReturnType<typeof readLog> {
    return readLog(this.folder, this.#head, onEntry);
  }

  generationOf(day: string): number {
    return this.#expiries.findLastIndex((before) => day < before) + 1;
  }

  /** Adds all of these or none. An expiry must be the last of them. */
  commit(entries: readonly NewEntry[], open: Mark | undefined): void {
    const places = this.#writeData(entries);
    const tree = this.#tree.copy();
    const lines = entries.map(({ entry }, index) => {
      const text = JSON.stringify(entry);
      tree.add(leafHash(text));
      return `${text}${places[index]}\n`;
    });
    const [log, added] = [join(this.folder, 'log'), Buffer.from(lines.join(''))];
    if (existsSync(log)) truncateSync(log, this.#bytes);
    appendFileSync(log, added, DURABLE);
    this.names.save();

    const root = tree.root().toString('base64');
    this.#sign({ origin: this.origin, size: tree.size, root, sealedAt: new Date().toISOString() }, open);
    this.#tree = tree;
    this.#bytes += added.length;
    for (const { entry } of entries) if (entry.type === 'expiry') this.#expiries.push(entry.before);
  }

  #sign(head: Head, open: Mark | undefined): void {
    replaceFile(checkpointPathOf(this.folder), signCheckpoint(this.signer, head, { open }));
    this.#head = head;
  }

  /** Gives what follows each entry on its line. */
  #writeData(entries: readonly NewEntry[]): string[] {
    const files = new Map<string, { size: number; parts: Buffer[] }>();
    const places = entries.map(({ entry, data }) => {
      if (!data || !('day' in entry)) return '';
      const generation = this.generationOf(entry.day);
      const path = dayPathOf(this.folder, entry.day, generation);
      const file = files.get(path) ?? { size: statSync(path, { throwIfNoEntry: false })?.size ?? 0, parts: [] };
      files.set(path, file);
      file.parts.push(data);
      file.size += data.length;
      return `\t${generation} ${file.size - data.length} ${data.length}`;
    });
    for (const [path, { parts }] of files) appendFileSync(path, Buffer.concat(parts), DURABLE);
    return places;
  }
}
