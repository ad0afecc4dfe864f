import type { ProblemKind, Report } from './problem.js';
import { shared } from './shared.js';

const warned = shared('warned', () => new Set<ProblemKind>());

/** Set by the exporter's `exit` listener, which reports what is lost. */
export const exit = shared('exit', () => ({ begun: false }));

/** The default way to report: one process warning for each kind of problem. */
export const warnOnce: Report = (kind, message) => {
  if (warned.has(kind)) return;
  warned.add(kind);
  // A warning is printed on a later tick, which an exiting process does not have.
  if (exit.begun) console.error(`[${kind}] SpanledgerWarning: ${message}`);
  else process.emitWarning(message, { type: 'SpanledgerWarning', code: kind });
};
