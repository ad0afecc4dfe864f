import { createHash, type Hash } from 'node:crypto';

export type Piece = string | Buffer;

/** The hash of the pieces before `end`. */
interface Checkpoint {
  end: number;
  hash: Hash;
}

/** Hashes one text after another, resuming from the last checkpoint before the first piece that has changed. */
export class ResumableHash {
  readonly #checkpointLength: number;
  #pieces: Piece[] = [];
  #checkpoints: Checkpoint[] = [];

  constructor(checkpointLength: number) {
    this.#checkpointLength = checkpointLength;
  }

  digest(pieces: Piece[]): string {
    const furthest = this.#checkpoints.at(-1)?.end ?? 0;
    let unchanged = 0;
    while (unchanged < furthest && pieces[unchanged] === this.#pieces[unchanged]) unchanged++;
    this.#pieces = pieces;
    this.#checkpoints = this.#checkpoints.filter(({ end }) => end <= unchanged);
    const resumed = this.#checkpoints.at(-1);
    const hash = resumed?.hash.copy() ?? createHash('sha256');
    // Strings are gathered, since each update is a call into OpenSSL.
    let gathered = '';
    let sinceCheckpoint = 0;
    for (let index = resumed?.end ?? 0; index < pieces.length; index++) {
      const piece = pieces[index] as Piece;
      const isText = typeof piece === 'string';
      if (isText) gathered += piece;
      sinceCheckpoint += piece.length;
      if (isText && sinceCheckpoint < this.#checkpointLength) continue;
      if (gathered) hash.update(gathered);
      gathered = '';
      if (!isText) hash.update(piece);
      if (sinceCheckpoint < this.#checkpointLength) continue;
      this.#checkpoints.push({ end: index + 1, hash: hash.copy() });
      sinceCheckpoint = 0;
    }
    return `sha256:${hash.update(gathered).digest('hex')}`;
  }
}
