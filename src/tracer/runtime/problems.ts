import type { ProblemKind, Report } from '../../core/problem.js';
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
