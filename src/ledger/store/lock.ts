import { realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Database, literal } from './database.js';

const SECOND_SERVER = 'Another spanledger serve is using this data folder; stop it, or choose another with --data-dir';

export class FolderInUse extends Error {}

/** The system's locks are for each process, so they do not keep out a second server in this one. */
const held = new Set<string>();

/**
 * Keeps a second writer out of an index's folder, and resolves to the function that lets go. Node has no file locks,
 * but DuckDB takes one on a database file, and the system releases it however the process ends.
 */
export async function lockFolder(folder: string, inUse = SECOND_SERVER): Promise<() => void> {
  const path = join(realpathSync(folder), 'lock');
  if (held.has(path)) throw new FolderInUse(inUse);
  held.add(path);
  let database: Database | undefined;
  function release(): void {
    database?.close();
    held.delete(path);
  }
  try {
    database = await Database.open({ threads: '1' });
    await attach(database, path, inUse);
    return release;
  } catch (error) {
    release();
    throw error;
  }
}

async function attach(database: Database, path: string, inUse: string, mayReplace = true): Promise<void> {
  try {
    await database.run(`ATTACH ${literal(path)} AS held (TYPE duckdb)`);
  } catch (error) {
    if (/Could not set lock|being used by another process/.test((error as Error).message)) throw new FolderInUse(inUse);
    if (!mayReplace) throw error;
    // Nobody holds it, and it is damaged.
    rmSync(path, { force: true });
    await attach(database, path, inUse, false);
  }
}
