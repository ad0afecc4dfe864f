import { BrokenSeal, type Checkpoint } from '../seals/checkpoint.js';
import { type Batch, type Logged, readData, readLog, tenantIdOf } from '../seals/entries.js';
import { leafHash, MerkleTree } from '../seals/merkle.js';
import { unpackCalls } from '../seals/sealed-call.js';
import type { Terms } from './terms.js';

/** A tenant's part of the seals. */
export interface TenantTree {
  id: string;
  tree: MerkleTree;
  /** Every leaf of the tree, so that none of the period can be left out. */
  entries: string[];
  /** The period's batches that have calls, by day. */
  batches: Map<string, Logged<Batch>[]>;
}

/** Rejects if calls of the period have expired or been erased, as no statement could then be complete. */
export async function readTenantTree(
  folder: string,
  checkpoint: Checkpoint,
  { org, from, to }: Pick<Terms, 'org' | 'from' | 'to'>,
): Promise<TenantTree> {
  const own: TenantTree = {
    id: tenantIdOf(checkpoint.origin, org),
    tree: new MerkleTree(),
    entries: [],
    batches: new Map(),
  };
  let gone: string | undefined;
  await readLog(folder, checkpoint, ({ entry, place }, text) => {
    if (entry.type === 'batch' && entry.tenant === own.id) {
      own.tree.add(leafHash(text));
      own.entries.push(text);
      const isWanted = entry.calls && entry.day >= from && entry.day <= to;
      if (isWanted && !own.batches.get(entry.day)?.push({ entry, place }))
        own.batches.set(entry.day, [{ entry, place }]);
    } else if (entry.type === 'expiry' && [...own.batches.keys()].some((day) => day < entry.before)) {
      gone = `Calls from before ${entry.before} have expired`;
    } else if (
      entry.type === 'erasure' &&
      entry.scope === 'tenant' &&
      entry.tenant === own.id &&
      own.batches.size > 0
    ) {
      gone = `The tenant was erased at ${entry.time}`;
    }
  });
  if (gone) throw new Error(`${gone}, so this period can have no statement`);
  return own;
}

/** The text of each batch. */
export function sealedCallsOf(folder: string, batches: readonly Logged<Batch>[] = []): string[] {
  return batches.map((batch) => {
    const lines = unpackCalls(batch.entry, readData(folder, batch));
    if (lines === undefined)
      throw new BrokenSeal(`The sealed calls of ${batch.entry.day} in ${folder} have been changed`);
    return lines;
  });
}

export const linesOf = (texts: readonly string[]): string[] =>
  texts.flatMap((text) => text.split('\n').filter(Boolean));
