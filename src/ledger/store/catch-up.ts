import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type FileProblem, readRequests } from '../files/read.js';
import { stampOf, stillHolds } from '../files/stamp.js';
import { type IndexedFile, noteProblem } from './indexed-file.js';
import type { SpanIndex } from './span-index.js';

/** A file that should be in the index. */
export interface Source {
  path: string;
  orgDefault?: string;
  /** Read in place of the file at `path`, which is then only a name. */
  stream?: AsyncIterable<Buffer>;
}

export interface Listeners {
  onProblem(problem: FileProblem): void;
  onBytes?(count: number): void;
  /** Ends the work early. */
  signal?: AbortSignal;
}

/** Takes out the files that have gone, have been changed or are not wanted, and notes the sizes of the others. */
export async function compareFiles(index: SpanIndex, list: () => Promise<Source[]>): Promise<Source[]> {
  // A file that is begun meanwhile may be missing from the list.
  const known = [...index.files.values()];
  const sources = new Map((await list()).map((source) => [resolve(source.path), source]));
  for (const file of known) {
    const source = sources.get(file.path);
    if (!source || source.orgDefault !== file.orgDefault || !(await isUnchanged(file))) await index.remove(file);
  }
  for (const [path, { orgDefault, stream }] of sources) {
    const stats = stream ? undefined : statSync(path, { throwIfNoEntry: false });
    // A pipe has no size, and is read once.
    const file = index.fileAt(path, orgDefault);
    file.size = stream || stats?.isFile() === false ? 1 : (stats?.size ?? 0);
    // It could not be opened, which may have been mended.
    if (stats?.isFile() && !file.stamp && file.problems.some(({ fatal }) => fatal)) file.done = 0;
  }
  return [...sources.values()];
}

async function isUnchanged({ path, stamp, next }: IndexedFile): Promise<boolean> {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return size >= next && (!stamp || (await stillHolds(path, stamp)));
}

export const unreadBytes = ({ files }: SpanIndex): number =>
  [...files.values()].reduce((sum, { size, done }) => sum + Math.max(0, size - done), 0);

/** Reads what the index lacks of these files. */
export async function catchUp(index: SpanIndex, sources: readonly Source[], listeners: Listeners): Promise<void> {
  for (const source of sources) {
    const file = index.fileAt(resolve(source.path));
    if (file.done < file.size && !listeners.signal?.aborted) await readRest(index, file, source, listeners);
  }
}

async function readRest(index: SpanIndex, file: IndexedFile, { path, stream }: Source, listeners: Listeners) {
  const { size, next: from } = file;
  // The stamp comes first, so that a change during the reading shows later.
  if (index.options.commit && statSync(path, { throwIfNoEntry: false })?.isFile()) {
    file.stamp = await stampOf(path).catch(() => undefined);
  }
  file.problems = file.problems.filter(({ position = from }) => position < from);
  function onProblem(problem: FileProblem): void {
    noteProblem(file, problem);
    listeners.onProblem(problem);
  }
  for await (const { spans, position, end } of readRequests(path, { ...listeners, onProblem, stream, from })) {
    index.add(spans, file, position);
    file.next = Math.max(file.next, end ?? 0);
    file.done = Math.max(file.done, file.next);
    await index.keepUp();
    if (listeners.signal?.aborted) return;
  }
  file.done = Math.max(file.done, size);
  index.version++;
}
