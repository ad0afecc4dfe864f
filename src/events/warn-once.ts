import type { ProblemKind, Report } from './problem.js';
import { shared } from './shared.js';

const warned = shared('warned', () => new Set<ProblemKind>());

/** The default way to report: one process warning for each kind of problem. */
export const warnOnce: Report = (kind, message) => {
  if (warned.has(kind)) return;
  warned.add(kind);
  process.emitWarning(message, { type: 'SpanledgerWarning', code: kind });
};
