import { shared } from './globals.js';

export interface ExitWatcher {
  /** The event loop has emptied. */
  beforeExit(): void;
  /** Only synchronous work still runs. */
  exit(): void;
}

export const exit = shared('exit', () => ({ begun: false }));

/** Watchers that share one pair of process listeners, so that Node has no cause to warn of a leak. */
class ExitWatchers {
  readonly #watchers = new Set<ExitWatcher>();
  readonly #listen: 'on' | 'prependListener';

  constructor(listen: 'on' | 'prependListener') {
    this.#listen = listen;
  }

  add(watcher: ExitWatcher): void {
    if (this.#watchers.size === 0) {
      process[this.#listen]('beforeExit', this.#beforeExit);
      process[this.#listen]('exit', this.#exit);
    }
    this.#watchers.add(watcher);
  }

  delete(watcher: ExitWatcher): void {
    this.#watchers.delete(watcher);
    if (this.#watchers.size === 0) process.off('beforeExit', this.#beforeExit).off('exit', this.#exit);
  }

  readonly #beforeExit = (): void => {
    for (const watcher of this.#watchers) watcher.beforeExit();
  };

  readonly #exit = (): void => {
    exit.begun = true;
    for (const watcher of this.#watchers) watcher.exit();
  };
}

/** Processors go before the application's listeners, which may write out what subscribers heard, and so before exporters. */
export const exitWatchers = (role: 'processors' | 'exporters'): ExitWatchers =>
  shared(`exit-watchers.${role}`, () => new ExitWatchers(role === 'processors' ? 'prependListener' : 'on'));
