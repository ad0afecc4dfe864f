import { describeError } from '../core/privacy/errors.js';
import type { EvalRequest } from './runner.js';

export interface Verdict {
  /** From 0 to 1. */
  score: number;
  reasoning?: string;
}

export interface Judge {
  key: string;
  /** The share of requests that it judges, from 0 to 1. Default: 1. */
  samplingRate?: number;
  evaluate(request: EvalRequest, signal: AbortSignal): Promise<Verdict>;
}

export interface JudgeResult {
  judgeKey: string;
  nodeKey: string;
  success: boolean;
  score?: number;
  reasoning?: string;
  error?: string;
}

/** A judge's answer, or what went wrong in its place. */
export type JudgeAnswer = { verdict: Verdict } | { error: unknown };

/** The name is all that an event tells of an error while content is off. */
export function namedError(name: string, message: string): Error {
  return Object.assign(new Error(message), { name });
}

/** A score that is out of range is a failure: clamping it would invent one. */
export function answerOf(answer: Partial<Verdict> | undefined): JudgeAnswer {
  const score = answer?.score;
  if (typeof score !== 'number' || !(score >= 0 && score <= 1)) {
    const found = typeof score === 'number' ? score : typeof score;
    return { error: namedError('InvalidScore', `The score must be a number from 0 to 1, not ${found}`) };
  }
  return { verdict: typeof answer?.reasoning === 'string' ? { score, reasoning: answer.reasoning } : { score } };
}

export function resultOf(judgeKey: string, nodeKey: string, answer: JudgeAnswer): JudgeResult {
  if ('verdict' in answer) return { judgeKey, nodeKey, success: true, ...answer.verdict };
  const { type, message } = describeError(answer.error);
  return { judgeKey, nodeKey, success: false, error: typeof message === 'string' && message ? message : type };
}

/** Asks the judge, and settles at the deadline or on an abort even if the judge ignores its signal. Never rejects. */
export async function askJudge(
  judge: Judge,
  request: EvalRequest,
  timeoutMillis: number,
  controller: AbortController,
): Promise<JudgeAnswer> {
  const { signal } = controller;
  const deadline = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
  const timer = setTimeout(
    () => controller.abort(namedError('TimeoutError', `The judge timed out after ${timeoutMillis} ms`)),
    timeoutMillis,
  );
  try {
    // A copy, so that one judge cannot change what the next one sees.
    return answerOf(await Promise.race([deadline, judge.evaluate({ ...request }, signal)]));
  } catch (error) {
    return { error };
  } finally {
    clearTimeout(timer);
  }
}
