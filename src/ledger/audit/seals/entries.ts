// The seals' log is a Merkle tree with one of these entries, as JSON, in each leaf. docs/audit.md has the format.
import { closeSync, createReadStream, existsSync, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { isEnded, LineSplitter } from '../../files/lines.js';
import { BrokenSeal, type Checkpoint } from './checkpoint.js';
import { digestOf, leafHash, MerkleTree } from './merkle.js';

/** The spans of one tenant and day that were sealed together. A tenant's tree has the same entries for its leaves. */
export interface Batch {
  type: 'batch';
  /** Empty for spans that name no tenant. */
  tenant: string;
  day: string;
  spans: number;
  /** Of the spans' leaves, one after another. */
  digest: string;
  /** Of the calls' lines. */
  calls?: string;
}

/** Spans of one day that were removed, or that lost content and were sealed again. */
export interface Rewrite {
  type: 'rewrite';
  /** The erasure or the expiry that did it. */
  job: string;
  day: string;
  spans: number;
  digest: string;
}

export type Notice =
  /** What was sealed until now of the days before this one may be gone. */
  | { type: 'expiry'; before: string; time: string }
  /** Of a tenant, or of one of its end users. */
  | { type: 'erasure'; tenant: string; scope: 'tenant' | 'user'; job: string; time: string }
  | { type: 'key'; previous: string; next: string; time: string };

export type Entry = Batch | Rewrite | Notice;

/** Where an entry's data is in its day's file. It is not signed, since the entry's digests check what is found there. */
export type EntryPosition = [generation: number, offset: number, length: number];

export interface Logged<Kind extends Entry = Entry> {
  entry: Kind;
  place: EntryPosition;
}

/** A tenant's name is in no entry, so that it can be erased. */
export const tenantIdOf = (origin: string, org: string): string =>
  digestOf(JSON.stringify([origin, org])).toString('hex', 0, 16);

export const DAY_MILLIS = 86_400_000;
export const dayOf = (millis: number): string => new Date(millis).toISOString().slice(0, 10);

/** Spans that come after their day has expired go to a new generation of its file. */
export const dayPathOf = (folder: string, day: string, generation: number): string =>
  join(folder, 'days', `${day}.${Number(generation)}`);

/** Reads the entries that a checkpoint covers, and rejects after the last if they are not the ones that it signed. */
export async function readLog(
  folder: string,
  { size, root }: Pick<Checkpoint, 'size' | 'root'>,
  onEntry: (logged: Logged, text: string) => void,
): Promise<{ tree: MerkleTree; bytes: number }> {
  const path = join(folder, 'log');
  const broken = new BrokenSeal(`${path} has been changed or cut short since it was signed`);
  const [tree, lines] = [new MerkleTree(), new LineSplitter()];
  let bytes = 0;
  for await (const chunk of existsSync(path) ? createReadStream(path) : []) {
    for (const line of lines.push(chunk)) {
      // A kill may have left lines that no checkpoint came to cover.
      if (tree.size === size || !isEnded(line)) break;
      const [text = '', place = ''] = line.bytes.toString().trimEnd().split('\t');
      tree.add(leafHash(text));
      bytes += line.bytes.length;
      try {
        onEntry({ entry: JSON.parse(text), place: place.split(' ').map(Number) as EntryPosition }, text);
      } catch {
        throw broken;
      }
    }
  }
  if (tree.size !== size || tree.root().toString('base64') !== root) throw broken;
  return { tree, bytes };
}

/** An entry's data, or undefined if it is not all there. */
export function readData(folder: string, { entry, place }: Logged<Batch | Rewrite>): Buffer | undefined {
  const [generation, offset, length] = place;
  const path = dayPathOf(folder, entry.day, generation);
  if (!existsSync(path) || !place.every((part) => Number.isSafeInteger(part) && part >= 0)) return undefined;
  const file = openSync(path, 'r');
  try {
    if (!(offset + length <= fstatSync(file).size)) return undefined;
    const data = Buffer.allocUnsafe(length);
    readSync(file, data, 0, length, offset);
    return data;
  } finally {
    closeSync(file);
  }
}
