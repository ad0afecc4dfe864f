import { shared } from './shared.js';

export interface ExitWatcher {
  /** The event loop has emptied. */
  beforeExit(): void;
  /** Only synchronous work still runs. */
  exit(): void;
}

export const exit = shared('exit', () => ({ begun: false }));

/** Processors come first, so that exporters get every span. One pair of listeners gives Node no cause to warn of a leak. */
export const exitWatchers = (): Record<'processors' | 'exporters', Set<ExitWatcher>> =>
  shared('exit-watchers', () => {
    const watchers = { processors: new Set<ExitWatcher>(), exporters: new Set<ExitWatcher>() };
    for (const event of ['beforeExit', 'exit'] as const) {
      process.on(event, () => {
        exit.begun = event === 'exit';
        for (const watcher of [...watchers.processors, ...watchers.exporters]) watcher[event]();
      });
    }
    return watchers;
  });
