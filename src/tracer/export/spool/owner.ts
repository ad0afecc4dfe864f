import { randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { attempt } from './files.js';
import { shortHash } from './location.js';

// An owner is `host_pid_start_exporter`. Judging one wrongly can send a span twice, but cannot lose it.

export const NO_OWNER = 'none';

const fromProc = (read: () => string): string => attempt(read) ?? '';

let thisHost: string | undefined;

/** Names the space in which process ids mean something: one machine, or one container. */
function host(): string {
  thisHost ??= shortHash([hostname(), fromProc(() => readlinkSync('/proc/self/ns/pid'))], 8);
  return thisHost;
}

/** Tells a process from an earlier one with its id. Empty where there is no /proc. */
function startOf(pid: number): string {
  const stat = fromProc(() => readFileSync(`/proc/${pid}/stat`, 'latin1'));
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' ? 'zombie' : (fields[19] ?? '');
}

/** A worker can be terminated while its process lives on. Linux gives each thread an id that works like a process's. */
function ownId(): number {
  const thread = isMainThread ? '' : fromProc(() => readlinkSync('/proc/thread-self'));
  return thread.startsWith(`${process.pid}/task/`) ? Number(basename(thread)) : process.pid;
}

export function newOwner(): string {
  const id = ownId();
  return [host(), id, startOf(id), randomBytes(4).toString('hex')].join('_');
}

export function stateOfOwner(owner: string): 'running' | 'gone' | 'elsewhere' {
  if (owner === NO_OWNER) return 'gone';
  const [ownerHost, pid, start] = owner.split('_');
  if (ownerHost !== host()) return 'elsewhere';
  try {
    process.kill(Number(pid), 0);
  } catch {
    return 'gone';
  }
  return startOf(Number(pid)) === start ? 'running' : 'gone';
}
