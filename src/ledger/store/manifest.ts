import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { TABLE_VERSION } from '../../core/pricing/table-version.js';
import { stillHolds } from '../files/stamp.js';
import type { IndexedFile } from './indexed-file.js';
import type { Segment } from './segments.js';
import { TABLES } from './tables.js';

/** Raise this when the same record would give other outlines or rows. An index of another version is built again. */
const VERSION = 3;
const NAME = 'manifest';

/** What an index holds, and of which bytes of which files. Replacing it is the one step that changes an index. */
export interface Manifest {
  files: IndexedFile[];
  segments: Segment[];
}

export const emptyManifest = (): Manifest => ({ files: [], segments: [] });

/** It is hidden, so readers of the data folder pass over it. */
export const indexFolderOf = (dataFolder: string): string => resolve(dataFolder, '.index');

/** Other libraries' calls are priced as they are indexed, so the price table is part of the version. */
const checksumOf = (json: string): string =>
  createHash('sha256')
    .update(JSON.stringify([VERSION, TABLE_VERSION, TABLES]))
    .update(json)
    .digest('hex');

/** Paths are saved as relative ones, so that the data folder can be moved. */
function withPaths({ files, segments }: Manifest, change: (path: string) => string): Manifest {
  const changed = <File extends { path: string }>(file: File): File => ({ ...file, path: change(file.path) });
  return {
    files: files.map(changed),
    segments: segments.map((segment) => ({ ...segment, files: segment.files.map(changed) })),
  };
}

export function writeManifest(folder: string, manifest: Manifest): void {
  const json = JSON.stringify(withPaths(manifest, (path) => relative(folder, path)));
  const draft = join(folder, `${NAME}.new`);
  writeFileSync(draft, `${checksumOf(json)}\n${json}`, { mode: 0o600 });
  renameSync(draft, join(folder, NAME));
}

/** Undefined if there is no index, or one that is damaged or of another version. */
export async function readManifest(folder: string, thorough = false): Promise<Manifest | undefined> {
  let text: string;
  try {
    text = readFileSync(join(folder, NAME), 'utf8');
  } catch {
    return undefined;
  }
  const [checksum, json = ''] = text.split('\n');
  if (checksum !== checksumOf(json)) return undefined;
  const manifest = withPaths(JSON.parse(json), (path) => resolve(folder, path));
  return (await areIntact(manifest.segments, thorough)) ? manifest : undefined;
}

/** Parquet has no checksums that DuckDB checks, so a changed byte could pass for a figure. */
export async function areIntact(segments: readonly Segment[], thorough = false): Promise<boolean> {
  for (const { path, stamp } of segments.flatMap(({ files }) => files)) {
    if (!(await stillHolds(path, stamp, thorough))) return false;
  }
  return true;
}

/** Removes the files of segments that were replaced, or that a kill left unfinished. */
export function removeUnlisted(folder: string, segments: readonly Segment[]): void {
  const listed = new Set(segments.flatMap(({ files }) => files.map(({ path }) => basename(path))));
  for (const name of readdirSync(folder)) {
    if (name.endsWith('.parquet') && !listed.has(name)) rmSync(join(folder, name), { force: true });
  }
}
