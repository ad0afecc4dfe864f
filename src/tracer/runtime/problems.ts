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

/** Those of the processors that have not shut down. */
export const liveReporters = shared('reporters', () => new Set<Report>());

/** For problems that arise where no span says which processor is concerned. */
export const reportToAll: Report = (kind, message, cause) => {
  if (liveReporters.size === 0) warnOnce(kind, message);
  for (const report of liveReporters) report(kind, message, cause);
};

/** Runs tracing code so that a fault in it is reported and never reaches the application. */
export function guarded<T>(what: string, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    reportToAll('tracing_failed', `${what} could not be traced`, error);
    return undefined;
  }
}
