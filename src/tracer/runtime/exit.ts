import { shared } from './globals.js';

export interface ExitWatcher {
  /** The event loop has emptied. */
  beforeExit(): void;
  /** Only synchronous work still runs. */
  exit(): void;
}

export const exit = shared('exit', () => ({ begun: false }));

/**
 * Processors go before the application's listeners, which may write out what subscribers heard, and so before
 * exporters. Shared listeners give Node no cause to warn of a leak.
 */
export const exitWatchers = (role: 'processors' | 'exporters'): Set<ExitWatcher> =>
  shared(`exit-watchers.${role}`, () => {
    const watchers = new Set<ExitWatcher>();
    for (const event of ['beforeExit', 'exit'] as const) {
      (process as NodeJS.EventEmitter)[role === 'processors' ? 'prependListener' : 'on'](event, () => {
        exit.begun = event === 'exit';
        for (const watcher of watchers) watcher[event]();
      });
    }
    return watchers;
  });
