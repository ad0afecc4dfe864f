import { isObject } from '../json/json.js';

export interface DescribedError {
  /** Safe to record with content off. */
  type: string;
  /** Content. */
  message: unknown;
  aborted: boolean;
}

// Anything longer or with spaces is prose, which may quote a prompt.
const TYPE_NAME = /^[\w.$-]{1,80}$/;

/** Reads anything that can be thrown. An adapter passes `{ name, message }` for a failure that it only hears of. */
export function describeError(error: unknown): DescribedError {
  try {
    if (!isObject(error)) return { type: 'Error', message: error, aborted: false };
    const className = error instanceof Error ? error.constructor.name : undefined;
    const name = error.name === 'Error' ? className : error.name;
    const type = typeof name === 'string' && TYPE_NAME.test(name) ? name : 'Error';
    return { type, message: error.message ?? (className ? undefined : error), aborted: /Abort(ed)?Error$/.test(type) };
  } catch {
    return { type: 'Error', message: undefined, aborted: false };
  }
}
