/** Notices an event that is delivered again. */
export class Repeats {
  readonly #seen = new Set<string>();

  /** Whether these values have been seen together before. */
  has(...identity: unknown[]): boolean {
    const key = identity.join('\0');
    if (this.#seen.has(key)) return true;
    this.#seen.add(key);
    return false;
  }
}
