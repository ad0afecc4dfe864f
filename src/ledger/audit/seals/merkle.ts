// The Merkle tree of RFC 9162, section 2.1.
import { createHash } from 'node:crypto';

export const HASH_BYTES = 32;

export const digestOf = (data: string | Uint8Array): Buffer => createHash('sha256').update(data).digest();
export const leafHash = (entry: string): Buffer => digestOf(`\0${entry}`);
const nodeHash = (left: Buffer, right: Buffer): Buffer => digestOf(Buffer.concat([Buffer.of(1), left, right]));

/** A tree that only grows. It keeps the roots of its full subtrees, largest first, and not its leaves. */
export class MerkleTree {
  size = 0;
  #subtrees: Buffer[] = [];

  add(leaf: Buffer): void {
    let hash = leaf;
    for (let size = this.size++; size % 2 === 1; size = (size - 1) / 2) {
      hash = nodeHash(this.#subtrees.pop() as Buffer, hash);
    }
    this.#subtrees.push(hash);
  }

  root(): Buffer {
    return this.size === 0 ? digestOf('') : this.#subtrees.reduceRight((right, left) => nodeHash(left, right));
  }

  copy(): MerkleTree {
    const copy = new MerkleTree();
    copy.size = this.size;
    copy.#subtrees = [...this.#subtrees];
    return copy;
  }
}

export function rootOf(leaves: readonly Buffer[]): Buffer {
  const tree = new MerkleTree();
  for (const leaf of leaves) tree.add(leaf);
  return tree.root();
}

/** Shows whoever has only the two roots that the tree of these leaves grew from that of the first `size`. */
export function consistencyProof(leaves: readonly Buffer[], size: number, knowsRoot = true): Buffer[] {
  if (size === 0) return [];
  if (size === leaves.length) return knowsRoot ? [] : [rootOf(leaves)];
  const split = 2 ** Math.floor(Math.log2(leaves.length - 1));
  const [left, right] = [leaves.slice(0, split), leaves.slice(split)];
  return size <= split
    ? [...consistencyProof(left, size, knowsRoot), rootOf(right)]
    : [...consistencyProof(right, size - split, false), rootOf(left)];
}
