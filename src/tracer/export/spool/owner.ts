import { randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { shortHash } from './location.js';

// An owner is `host_pid_start_exporter`. Judging one wrongly can send a span twice, but cannot lose it.

export const NO_OWNER = 'none';

function fromProc(read: () => string): string {
  try {
    return read();
  } catch {
    return '';
  }
}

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

export const newOwner = (): string =>
  [host(), process.pid, startOf(process.pid), randomBytes(4).toString('hex')].join('_');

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
