import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isCall } from '../../../core/events/call-numbers.js';
import { readResourceAttributes, readSpanFields } from '../../../core/otlp/span-fields.js';
import { attempt, createdAt, filesIn, isOwnFolder, namesIn, pathOf } from './files.js';
import { defaultRoots } from './location.js';
import { hasRefusalNote } from './other-spools.js';
import { readRecords } from './records.js';
import { ownerStates } from './recovery.js';

/** What one spool holds. */
export interface SpoolContents {
  folder: string;
  services: string[];
  /** `in use`: a running process has some of its files. `refused`: its key was. */
  state: 'in use' | 'refused' | 'waiting';
  oldest: Date;
  spans: number;
  calls: number;
  bytes: number;
}

const foldersIn = (parent: string): string[] => namesIn(parent).map((name) => join(parent, name));

export const defaultSpools = (environment: NodeJS.ProcessEnv): string[] =>
  defaultRoots(environment).filter(isOwnFolder).flatMap(foldersIn).flatMap(foldersIn);

/** Reads every file, and changes none. Undefined if there are no spans. */
export function readSpool(folder: string): SpoolContents | undefined {
  const files = filesIn(folder);
  const services = new Set<string>();
  const sums = { spans: 0, calls: 0, bytes: 0 };
  let oldest = Date.now();
  for (const file of files) {
    const records = attempt(() => readFileSync(pathOf(file)));
    const spans = records ? readRecords(records).spans : [];
    for (const source of new Set(spans.map((span) => span.source))) {
      services.add(String(readResourceAttributes(source.resource)['service.name'] ?? 'unknown_service'));
    }
    sums.spans += records ? spans.length : file.count;
    sums.calls += spans.filter(({ message }) => isCall(readSpanFields(message).attributes)).length;
    sums.bytes += records?.length ?? file.bytes;
    oldest = Math.min(oldest, createdAt(file));
  }
  if (sums.spans === 0) return undefined;
  const stateOf = ownerStates(true);
  const isInUse = files.some((file) => stateOf(file) !== 'gone');
  const state = isInUse ? 'in use' : hasRefusalNote(folder) ? 'refused' : 'waiting';
  return { folder, services: [...services].sort(), state, oldest: new Date(oldest), ...sums };
}
