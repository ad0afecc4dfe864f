import { readdir, realpath, stat } from 'node:fs/promises';
import { join } from 'node:path';

// The digits are those that log rotation adds.
const TRACE_FILE = /\.((jsonl?|ndjson|pb|binpb|protobuf|otlp)([.-]\d+)?|gz)$/i;

export interface Found {
  files: string[];
  /** Files in the folders whose names do not look like trace files. */
  skipped: string[];
}

/** Expands folders, at any depth and in name order. Rejects if a path does not exist, unless it `mayBeGone`. */
export async function findFiles(paths: readonly string[], mayBeGone = false): Promise<Found> {
  const found: Found = { files: [], skipped: [] };
  const visited = new Set<string>();
  async function visit(path: string, named: boolean): Promise<void> {
    const stats = await stat(path).catch((error) => {
      // A server's retention removes files at any moment.
      if (error.code !== 'ENOENT' || (named && !mayBeGone)) throw error;
    });
    if (!stats) return;
    if (!stats.isDirectory()) {
      found[named || (stats.isFile() && TRACE_FILE.test(path)) ? 'files' : 'skipped'].push(path);
      return;
    }
    const real = await realpath(path);
    if (visited.has(real)) return;
    visited.add(real);
    for (const name of (await readdir(path)).sort()) if (!name.startsWith('.')) await visit(join(path, name), false);
  }
  for (const path of paths) await visit(path, true);
  return found;
}
