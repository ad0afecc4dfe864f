import type { SdkSpan } from './scope.js';

/** Where a run went after a turn: to its final output, or back to the loop of a plain or a streamed run. */
type TurnExit = 'answer' | 'loop' | 'stream loop';

/** The stack from which the SDK ended a turn. It is formatted only if it is read. */
export interface ExitTrail {
  stack?: string;
}

/**
 * No span or hook says why a run stopped after a turn, but the SDK's place in its code does. Behind another processor
 * the span has ended in an earlier tick, and the trail is empty.
 */
export function exitTrail(span: SdkSpan): ExitTrail {
  const trail = {};
  const { stackTraceLimit } = Error;
  // Two frames are read, and each costs as much as a span's attributes.
  Reflect.set(Error, 'stackTraceLimit', 2);
  Error.captureStackTrace(trail, span.end);
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  return trail;
}

/** Undefined unless the frames are the known ones, as after minifying. */
export function exitOf({ stack }: ExitTrail): TurnExit | undefined {
  const [, finisher, caller = ''] = String(stack).split('\n');
  if (!finisher?.includes('finishRunnerSpan')) return undefined;
  if (/\bfinalize(Current|Stream)Output\b/.test(caller)) return 'answer';
  if (caller.includes('#runStreamLoop')) return 'stream loop';
  // The plain run's loop is a function without a name.
  return /^\s*at (<anonymous> \(|[^(]+$)/.test(caller) ? 'loop' : undefined;
}
