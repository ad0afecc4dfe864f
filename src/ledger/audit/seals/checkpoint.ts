// C2SP tlog-checkpoint v1.0.0. The lines after the third are ours.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseOrKeep } from '../../../core/json/json.js';
import { parseNote, type Signer, Verifier } from './signed-note.js';

/** A place in the record. Files are in the order of their names. */
export interface Mark {
  file: string;
  /** Without it, the end of the file. */
  position?: number;
}

export interface Checkpoint {
  origin: string;
  size: number;
  root: string;
  sealedAt: string;
  /** The key that says it signed this, which proves nothing. */
  key: Verifier;
  /** A server was running, and may have stored spans past this mark that it had not yet sealed. */
  open?: Mark;
  /** What a statement says, in the checkpoint that it comes with. */
  statement?: unknown;
}

/** It is hidden, so readers of the data folder pass over it. */
export const sealsFolderOf = (dataFolder: string): string => resolve(dataFolder, '.seals');
export const checkpointPathOf = (sealsFolder: string): string => join(sealsFolder, 'checkpoint');

export function makeSealsFolder(folder: string): string {
  mkdirSync(join(folder, 'days'), { recursive: true, mode: 0o700 });
  return folder;
}

export type Head = Pick<Checkpoint, 'origin' | 'size' | 'root' | 'sealedAt'>;

/** `more` are further lines, each a name and a value as JSON. */
export function signCheckpoint(signer: Signer, head: Head, more: Record<string, object | undefined>): string {
  const lines = Object.entries(more).flatMap(([name, value]) => (value ? `${name} ${JSON.stringify(value)}` : []));
  return signer.sign([
    head.origin,
    head.size,
    head.root,
    `time ${head.sealedAt}`,
    `key ${signer.verifier.text}`,
    ...lines,
  ]);
}

/** Undefined unless the text is a checkpoint, signed by the key that it names. */
export function parseCheckpoint(text: string): Checkpoint | undefined {
  const note = parseNote(text);
  const [origin = '', size, root = '', ...more] = note.lines;
  const field = (name: string) => more.find((line) => line.startsWith(`${name} `))?.slice(name.length + 1);
  const key = Verifier.parse(field('key') ?? '');
  if (!key?.hasSigned(note)) return undefined;
  const [open, statement] = [field('open'), field('statement')].map((json): unknown => json && parseOrKeep(json));
  return { origin, size: Number(size), root, sealedAt: field('time') ?? '', key, open: open as Mark, statement };
}

/** The seals are not as they were written. */
export class BrokenSeal extends Error {}

/** Undefined if nothing was ever sealed here. */
export function readCheckpoint(sealsFolder: string): Checkpoint | undefined {
  const path = checkpointPathOf(sealsFolder);
  if (!existsSync(path)) {
    if (existsSync(join(sealsFolder, 'log'))) throw new BrokenSeal(`${path} has been removed`);
    return undefined;
  }
  const checkpoint = parseCheckpoint(readFileSync(path, 'utf8'));
  if (!checkpoint) throw new BrokenSeal(`${path} has been changed since it was signed`);
  return checkpoint;
}

/** A kill or a power cut leaves the old text or the new one. */
export function replaceFile(path: string, text: string): void {
  writeFileSync(`${path}.new`, text, { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
}
