import { createHash } from 'node:crypto';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Destination } from '../http/settings.js';

export interface SpoolLocation {
  path: string;
  /** For a default spool: the folder above it that must belong to this user alone. */
  privateRoot?: string;
}

export const shortHash = (value: unknown, length: number): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, length);

/** The places to try, best first. The temporary folder serves where the home folder is read-only or missing. */
export function spoolLocations(
  spoolDir: string | undefined,
  { url, headers }: Destination,
  environment: NodeJS.ProcessEnv,
): SpoolLocation[] {
  if (spoolDir !== undefined) return [{ path: resolve(spoolDir) }];
  const service =
    environment.OTEL_SERVICE_NAME?.trim() ||
    /(?:^|,)\s*service\.name\s*=([^,]*)/.exec(environment.OTEL_RESOURCE_ATTRIBUTES ?? '')?.[1]?.trim() ||
    '';
  const key = [shortHash(service, 16), shortHash([url.href, Object.entries(headers).sort()], 32)];
  return defaultRoots(environment).map((privateRoot) => ({ privateRoot, path: join(privateRoot, ...key) }));
}

/** The folders that hold this user's default spools, two levels down. */
export function defaultRoots(environment: NodeJS.ProcessEnv): string[] {
  return [...stateRoot(environment), resolve(tmpdir(), `spanledger-${process.getuid?.() ?? 'spool'}`)];
}

function stateRoot(environment: NodeJS.ProcessEnv): string[] {
  try {
    const state = environment.XDG_STATE_HOME || environment.LOCALAPPDATA || join(homedir(), '.local', 'state');
    return [resolve(state, 'spanledger', 'spool')];
  } catch {
    // A container can run as a user who has no home.
    return [];
  }
}
