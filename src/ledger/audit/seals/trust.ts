import { type Findings, mismatched, unverifiable, VERIFIED } from '../findings.js';
import type { Checkpoint } from './checkpoint.js';
import type { Logged } from './entries.js';
import { consistencyProof, leafHash, rootOf } from './merkle.js';
import type { Verifier } from './signed-note.js';

/** What the checker brings from elsewhere. */
export interface Trust {
  key?: Verifier;
  /** An earlier checkpoint of the store, or of one tenant's tree. */
  since?: Checkpoint;
}

export const tenantOriginOf = (origin: string, tenant: string): string => `${origin}/${tenant}`;

/** Takes the entries that a checkpoint covers, and checks it against the key and the earlier checkpoint. */
export class TrustCheck {
  readonly #leaves: Buffer[] = [];

  constructor(
    private readonly checkpoint: Checkpoint,
    private readonly trust: Trust,
  ) {}

  add({ entry }: Pick<Logged, 'entry'>, text: string): void {
    const wanted = this.trust.since?.origin;
    if (wanted === undefined) return;
    const { origin } = this.checkpoint;
    if (wanted === origin || (entry.type === 'batch' && wanted === tenantOriginOf(origin, entry.tenant))) {
      this.#leaves.push(leafHash(text));
    }
  }

  /** Gives RFC 9162's proof from the earlier checkpoint to this one, if both are of one tree. */
  finish(findings: Findings, where: string): string[] | undefined {
    const { key, since } = this.trust;
    const signer = this.checkpoint.key.text;
    const add = (verdict: Parameters<Findings['add']>[1]) => findings.add('checkpoints', verdict, { where });
    if (!key) add(unverifiable('no --key was given, and anyone could have signed'));
    else add(key.text === signer ? VERIFIED : mismatched(`it is signed by ${signer}, not by the key that was given`));
    if (!since) return undefined;

    const grew =
      since.size <= this.#leaves.length && rootOf(this.#leaves.slice(0, since.size)).toString('base64') === since.root;
    const isRelated = `${since.origin}/`.startsWith(`${this.checkpoint.origin}/`);
    if (!isRelated)
      add(mismatched(`the earlier checkpoint is of ${since.origin}, and this of ${this.checkpoint.origin}`));
    else add(grew ? VERIFIED : mismatched(`what was sealed by ${since.sealedAt} has been rewritten or cut short`));
    if (!grew || since.origin !== this.checkpoint.origin) return undefined;
    return consistencyProof(this.#leaves, since.size).map((hash) => hash.toString('base64'));
  }
}
