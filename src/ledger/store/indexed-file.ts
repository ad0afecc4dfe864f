import type { FileProblem } from '../files/read.js';
import type { Stamp } from '../files/stamp.js';
import type { Outline } from './outline.js';

const MAX_PROBLEMS = 100;

/** What the index knows of one file. */
export interface IndexedFile {
  /** Outlines name their file by this. */
  id: number;
  path: string;
  /** The tenant that its spans got if they named none. */
  orgDefault?: string;
  /** Of all that has been indexed. */
  stamp?: Stamp;
  /** How long the file is known to be, and how much of that has been dealt with. */
  size: number;
  done: number;
  /** Where reading goes on if the file grows. To index a span again changes nothing, so this may be early. */
  next: number;
  /** The first and the last end of its spans, in Unix milliseconds. */
  oldest?: number;
  newest?: number;
  /** Its spans that ended before this are known to hold no content. */
  strippedBefore?: number;
  /** The first of them, so that a command can tell of them without reading the file. */
  problems: FileProblem[];
}

export function noteSpan(file: IndexedFile, { ended: end }: Outline): void {
  file.oldest = Math.min(file.oldest ?? end, end);
  if (end < (file.strippedBefore ?? 0)) file.strippedBefore = undefined;
  file.newest = Math.max(file.newest ?? end, end);
}

export function noteProblem({ problems }: IndexedFile, problem: FileProblem): void {
  if (problems.length < MAX_PROBLEMS || problem.fatal) problems.push(problem);
}
