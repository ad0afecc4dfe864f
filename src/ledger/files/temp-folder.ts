import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** A private folder for what a command cannot keep in memory. Most never need it, so it is made on first use. */
export class TempFolder {
  readonly path = join(tmpdir(), `spanledger-${randomUUID()}`);

  make(): string {
    if (mkdirSync(this.path, { recursive: true, mode: 0o700 })) {
      for (const signal of SIGNALS) process.once(signal, this.#interrupted);
    }
    return this.path;
  }

  remove(): void {
    for (const signal of SIGNALS) process.off(signal, this.#interrupted);
    rmSync(this.path, { recursive: true, force: true });
  }

  readonly #interrupted = (signal: NodeJS.Signals): void => {
    this.remove();
    process.kill(process.pid, signal);
  };
}
