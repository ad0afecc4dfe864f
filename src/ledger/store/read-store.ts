import { resolve } from 'node:path';
import type { FileProblem } from '../files/read.js';
import { TempFolder } from '../files/temp-folder.js';
import { catchUp, compareFiles, type Source, unreadBytes } from './catch-up.js';
import { areIntact, emptyManifest, indexFolderOf, type Manifest, readManifest } from './manifest.js';
import type { Reading } from './outline.js';
import { type Snapshot, SpanIndex } from './span-index.js';

/** A running server replaces its index's files now and then, which fails a query that has just begun. */
const TRIES = 4;

export interface ReadOptions extends Pick<Reading, 'reprice'> {
  /** All that is to be read. */
  sources: Source[];
  /** Paths that may be the data folder of a server. The first index among them saves reading what it holds. */
  folders: string[];
  /** Told how many bytes have to be read. Returns a counter for them. */
  progress?(bytes: number): (count: number) => void;
}

export interface ReadResult<Answer> {
  answer: Answer;
  problems: FileProblem[];
  /** The sources without a span. */
  empty: string[];
}

/** Answers a query for exactly these files, whether or not a server is running. It writes only to a temporary folder. */
export async function readStore<Answer>(
  options: ReadOptions,
  query: (snapshot: Snapshot) => Promise<Answer>,
): Promise<ReadResult<Answer>> {
  const canRepeat = !options.sources.some(({ stream }) => stream);
  for (let tries = 1; ; tries++) {
    const manifest = tries < TRIES ? await findManifest(options, tries > 1 || !canRepeat) : undefined;
    try {
      return await readWith(manifest ?? emptyManifest(), options, query);
    } catch (error) {
      if (!manifest || (await areIntact(manifest.segments, true))) throw error;
      if (!canRepeat) throw new Error('The index changed while it was being read; run the command again');
    }
  }
}

async function findManifest({ folders, sources, reprice }: ReadOptions, thorough: boolean) {
  // An index holds the prices and the tenants that the spans were given then.
  if (reprice || sources.some(({ orgDefault }) => orgDefault !== undefined)) return undefined;
  for (const folder of folders.map(indexFolderOf)) {
    // The first reading may have met a server in the middle of saving.
    const manifest = (await readManifest(folder, thorough)) ?? (await readManifest(folder, thorough));
    if (manifest) return manifest;
  }
  return undefined;
}

async function readWith<Answer>(
  manifest: Manifest,
  { sources: wanted, reprice, progress }: ReadOptions,
  query: (snapshot: Snapshot) => Promise<Answer>,
): Promise<ReadResult<Answer>> {
  const temp = new TempFolder();
  const settings = { temp_directory: temp.path };
  const index = await SpanIndex.open(manifest, { settings, reprice, folder: () => temp.make() });
  try {
    const sources = await compareFiles(index, async () => wanted);
    await catchUp(index, sources, { onProblem() {}, onBytes: progress?.(unreadBytes(index)) });
    const fileOf = ({ path }: Source) => index.fileAt(resolve(path));
    return {
      answer: await index.read(query),
      problems: sources.flatMap((source) => fileOf(source).problems),
      empty: sources.filter((source) => fileOf(source).newest === undefined).map(({ path }) => path),
    };
  } finally {
    await index.close();
    temp.remove();
  }
}
