import type { Ending } from '../../tracer/recorder/activity.js';
import type { Source } from '../../tracer/recorder/source.js';
import { guarded } from '../../tracer/runtime/problems.js';
import type { Signal } from './compat.js';

// The AWS packages are optional, so these are the parts of their middleware's types that are used.

export interface Args {
  input: object;
  /** Only from the step `build` on. */
  request?: { hostname?: string; headers: Record<string, string> };
}

export interface Result {
  output: Record<string, unknown>;
  response?: { headers?: Record<string, string | undefined> };
}

/** One command on its way. */
export interface Command {
  args: Args;
  next(args: Args): Promise<Result>;
  source: Source;
  signal: Signal;
  region(): Promise<string>;
}

export const CALL = 'A Bedrock call';

export interface StreamObserver<Event> {
  read(event: Event): void;
  /** `ending` is empty if the stream was read to its end. */
  end(ending: Ending): void;
}

/** The same events, read at the caller's pace. `hides` keeps out those that the caller did not ask for. */
export function observed<Event>(
  events: AsyncIterable<Event>,
  observer: StreamObserver<Event>,
  signal: Signal,
  hides?: (event: Event) => boolean,
): AsyncIterable<Event> {
  let first: Event | undefined;
  async function* read(): AsyncIterator<Event> {
    let ending: Ending = { status: 'cancelled' };
    try {
      for await (const event of events) {
        // The SDK repeats the first event to a second loop.
        if (event !== first) guarded(CALL, () => observer.read(event));
        first ??= event;
        if (!hides?.(event)) yield event;
      }
      ending = {};
    } catch (error) {
      ending = { error };
      throw error;
    } finally {
      guarded(CALL, () => observer.end(unlessAborted(ending, signal)));
    }
  }
  return { [Symbol.asyncIterator]: read };
}

/** An abort closes the stream quietly over HTTP/2, and like a broken socket over HTTP/1. */
export function unlessAborted(ending: Ending, signal: Signal): Ending {
  return signal?.aborted ? { status: 'cancelled' } : ending;
}

/** Sends a command, and ends its run if that fails. */
export async function sendFor(
  run: { end(ending: Ending): void },
  signal: Signal,
  send: () => Promise<Result>,
): Promise<Result> {
  try {
    return await send();
  } catch (error) {
    guarded(CALL, () => run.end(unlessAborted({ error }, signal)));
    throw error;
  }
}
