import { type ProblemKind, type Report, SpanledgerError } from '../../core/problem.js';
import { callSafely } from './call-safely.js';
import { exit } from './exit.js';
import { shared } from './globals.js';

const warned = shared('warned', () => new Set<ProblemKind>());

/** The default way to report: one process warning for each kind of problem. */
export const warnOnce: Report = (kind, message) => {
  if (warned.has(kind)) return;
  warned.add(kind);
  // A warning is printed on a later tick, which an exiting process does not have.
  if (exit.begun) console.error(`[${kind}] SpanledgerWarning: ${message}`);
  else process.emitWarning(message, { type: 'SpanledgerWarning', code: kind });
};

/** Counts one processor's problems, and tells its application of them. */
export class ProblemReporter {
  readonly counts: Partial<Record<ProblemKind, number>> = {};
  readonly #onError: ((error: SpanledgerError) => void) | undefined;
  #inOnError = false;

  constructor(onError: ((error: SpanledgerError) => void) | undefined) {
    this.#onError = onError;
  }

  readonly report: Report = (kind, message, cause) => {
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
    const onError = this.#onError;
    // An onError that records something invalid must not call itself for ever.
    if (!onError || this.#inOnError) return warnOnce(kind, message);
    this.#inOnError = true;
    callSafely(
      () => onError(new SpanledgerError(kind, message, cause)),
      () => warnOnce(kind, message),
    );
    this.#inOnError = false;
  };

  /** While `onError` runs, further problems are only counted and warned of. */
  get inOnError(): boolean {
    return this.#inOnError;
  }
}

/** The reporter of each processor that has not shut down, with a test of whether the calling code is in one of its spans. */
export const liveReporters = shared('reporters', () => new Map<Report, () => boolean>());

/**
 * For problems that arise with no span at hand. The processor whose span the calling code is in hears of it; if there
 * is none, all do. A cause may hold the application's data, so it goes only to a processor that is known to be concerned.
 */
export const reportToAll: Report = (kind, message, cause) => {
  const all = [...liveReporters.keys()];
  const concerned = all.length > 1 ? all.find((report) => liveReporters.get(report)?.()) : (all[0] ?? warnOnce);
  if (concerned) concerned(kind, message, cause);
  else for (const report of all) report(kind, message);
};

/** Runs tracing code so that a fault in it is reported and never reaches the application. */
export function guarded<T>(what: string, work: () => T, report: Report = reportToAll): T | undefined {
  try {
    return work();
  } catch (error) {
    report('tracing_failed', `${what} could not be traced`, error);
    return undefined;
  }
}
